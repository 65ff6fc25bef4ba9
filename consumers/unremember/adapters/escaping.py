"""A framework's state as JSON that can be stored, and back, without loss.

Text stays text, so that the scanner finds secrets and identifiers in it. An encoded blob would hide them.
"""

import base64
import json
import math
from array import array
from typing import Any, NamedTuple

from unremember.model import limits

_DEPTH = limits.NESTING - 10
_VECTOR = 32


class Tagged(NamedTuple):
    """A value of a framework's own type: a number for the type, and its fields."""

    code: int
    value: Any


def escape(value: Any, depth: int = 0) -> Any:
    """What JSON or the database cannot hold becomes an object with one key, which starts with `$`."""
    if isinstance(value, str):
        return {"$nul": value.split("\0")} if "\0" in value else value
    if isinstance(value, bytes):
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": repr(value)}
    if not isinstance(value, dict | list | tuple):
        return value
    if depth > _DEPTH:
        return {"$deep": json.dumps(escape(value, -(2**30)), ensure_ascii=False)}
    if isinstance(value, Tagged):
        return {f"${value.code}": escape(value.value, depth + 1)}
    if not isinstance(value, dict):
        if len(value) >= _VECTOR and all(type(each) is float for each in value):
            # The scanner would check each number of an embedding as a card or phone number, and run out of time.
            return {"$floats": base64.b64encode(array("d", value)).decode()}
        return [escape(each, depth + 1) for each in value]
    if all(isinstance(key, str) and "\0" not in key and not key.startswith("$") for key in value):
        return {key: escape(each, depth + 1) for key, each in value.items()}
    return {"$pairs": [[escape(key, depth + 3), escape(each, depth + 3)] for key, each in value.items()]}


def unescape(value: Any, tagged: Any = Tagged) -> Any:
    """`tagged` builds a framework's value from its code and fields."""
    if isinstance(value, list):
        return [unescape(each, tagged) for each in value]
    if not isinstance(value, dict):
        return value
    name = next(iter(value), "")
    inner: Any = value.get(name)
    match name:
        case "$nul":
            return "\0".join(inner)
        case "$bytes":
            return base64.b64decode(inner, validate=True)
        case "$float":
            return float(inner)
        case "$floats":
            return array("d", base64.b64decode(inner, validate=True)).tolist()
        case "$deep":
            return unescape(json.loads(inner), tagged)
        case "$pairs":
            return {_hashable(unescape(key, tagged)): unescape(each, tagged) for key, each in inner}
        case _ if name.startswith("$"):
            return tagged(int(name[1:]), unescape(inner, tagged))
    return {key: unescape(each, tagged) for key, each in value.items()}


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key
