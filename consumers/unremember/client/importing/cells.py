"""Turns a value, as a file spells it, into what its field takes. What cannot be turned is left for the usual check."""

import json
import re
from typing import Any

from unremember.client.importing.dates import DateOrder, moment_of

_TIMES = ("recorded_at", "valid_from", "valid_to", "expires_at")
_WORDS = ("type", "origin", "derivation")
_NAMES = ("id", "subject", "key", "thread", "source", "agent", "pipeline", "purpose", "idempotency_key")
_LISTS = ("about", "derived_from")
_FLAGS = ("shared", "replace", "imported")
_TRUTHS = dict.fromkeys(("true", "yes", "y", "1", "x"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


def typed(field: str, value: Any, order: DateOrder | None) -> Any:
    if field in _TIMES:
        return moment_of(value, order)
    if field in _NAMES:
        return _name(value)
    if field in _LISTS:
        if isinstance(value, str):
            value = from_json(value) if value.startswith("[") else re.split(r"\s*[,;|]\s*", value.strip(" ,;|"))
        return list(map(_name, value if isinstance(value, list) else [value]))
    if field in _FLAGS:
        if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
            raise ValueError("must be true or false")
        return truth
    if field in _WORDS and isinstance(value, str):
        return "_".join(value.lower().replace("-", " ").split())
    if field == "metadata":
        if not isinstance(value := from_json(value), dict):
            raise ValueError("must be a JSON object")
    elif field == "ttl" and not isinstance(value, str):
        raise ValueError('needs a unit, such as "30 days": stores count it in seconds, minutes or days')
    return value


def from_json(value: Any) -> Any:
    """A cell of a table holds a list or an object as JSON."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError("must be valid JSON") from None


def _name(value: Any) -> Any:
    if type(value) is int or (isinstance(value, float) and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    return value
