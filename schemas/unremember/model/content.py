"""A memory's content is text or a JSON object. These functions check it and turn it from one form into another."""

import json
import math
from collections.abc import Iterator
from typing import Any

from unremember.model import limits

Content = str | dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_encode_sorted = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


def storable_text(text: str) -> str:
    """Refuse what Postgres or UTF-8 cannot hold."""
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("must be valid Unicode, with no lone surrogate") from None
    return text


def check_json(value: object, depth: int = 0) -> None:
    if depth > limits.NESTING:
        raise ValueError(f"must not nest deeper than {limits.NESTING} levels")
    if isinstance(value, str):
        storable_text(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str):
                raise ValueError("must have only text as keys")
            storable_text(key)
            check_json(item, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            check_json(item, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("must not hold NaN or infinity")
    elif not (value is None or isinstance(value, int | float)):
        raise ValueError(f"must hold only JSON values, not {type(value).__name__}")


def as_text(content: Content) -> str:
    return content if isinstance(content, str) else _encode(content)


def from_text(text: str, is_json: bool) -> Content:
    content: Content = json.loads(text) if is_json else text
    return content


def canonical(text: str, is_json: bool) -> str:
    """The same text for JSON objects that differ only in the order of their keys."""
    return _encode_sorted(json.loads(text)) if is_json and text != "{}" else text


def searchable(content: Content) -> str:
    """The text that is embedded and split into words: for JSON, a line for each value, after its key."""
    return content if isinstance(content, str) else "\n".join(_lines("", content))


def _lines(key: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        if key:
            yield key
        for name, item in value.items():
            yield from _lines(name.replace("_", " "), item)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _lines("" if index else key, item)
    elif value is not None:
        yield f"{key}: {value}" if key else str(value)
