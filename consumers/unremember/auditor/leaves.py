"""An entry as readable fields, and those fields as the leaf that was signed.

A bundle holds no encoded copy beside the readable one. The verifier encodes what the reader sees, so the two cannot
differ. It does so without an Avro library, which is several times slower and accepts more than one spelling.
"""

import json
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from unremember.events import avro, codec
from unremember.events.audit import Entry
from unremember.model.clock import SECOND, micros, moment
from unremember.model.merkle import leaf_hash

Fields = dict[str, Any]

HINT_BYTES = 8
PREFIX_BYTES = 10
_CALENDAR = range(253_402_300_800 * SECOND)  # The years 1970 to 9999. Other times stay numbers.


class Layout:
    """One version of the entry's schema."""

    def __init__(self, schema: Any) -> None:
        self.prefix = avro.header(schema)
        self.kinds = {field["name"]: _kind(field["type"]) for field in schema["fields"]}
        self._plan = {name: (at, _ENCODERS[kind]) for at, (name, kind) in enumerate(self.kinds.items(), 1)}
        # Avro writes null, the empty string and the empty list alike.
        self._absent = [self.prefix, *[b"\0"] * len(self.kinds)]
        first = ["seq", "at", "action"]
        self._shown = [(name, self.kinds[name]) for name in dict.fromkeys([*first, *self.kinds])]

    def line(self) -> Fields:
        return {"leaf_prefix": self.prefix.hex(), "fields": [f"{name} {kind}" for name, kind in self.kinds.items()]}

    def fields(self, entry: Entry) -> Fields:
        fields = {}
        for name, kind in self._shown:
            value = getattr(entry, name)
            if value or (value is not None and kind not in ("string", "strings")):
                fields[name] = time_text(value) if kind.startswith("time") else value
        return fields

    def leaf(self, fields: Mapping[str, Any]) -> bytes:
        """Raises ValueError for an unknown field, or a value of the wrong kind."""
        parts, plan = self._absent.copy(), self._plan
        try:
            for name, value in fields.items():
                at, encode = plan[name]
                parts[at] = encode(value)
        except (KeyError, TypeError, ValueError, OverflowError):
            raise ValueError("a field that no entry has") from None
        return b"".join(parts)


@cache
def layouts() -> dict[bytes, Layout]:
    """The layouts of this release, by prefix. A bundle's own is never trusted: a prefix is only a CRC."""
    found = (Layout(json.loads(path.read_bytes())) for path in avro.FOLDER.glob("Entry.*.avsc"))
    return {layout.prefix: layout for layout in found}


def readable(leaf: bytes) -> tuple[Layout, Fields]:
    """Raises codec.Undecodable."""
    entry = codec.decode(leaf, Entry)
    layout = layouts()[leaf[:PREFIX_BYTES]]
    fields = layout.fields(entry)
    fields["hash"] = leaf_hash(leaf)[:HINT_BYTES].hex()
    return layout, fields


def time_text(value: int) -> str | int:
    """Of one length, so that times sort as text."""
    return f"{_second_text(value // SECOND)}.{value % SECOND:06d}Z" if value in _CALENDAR else value


@lru_cache(maxsize=256)
def _second_text(second: int) -> str:
    return f"{moment(second * SECOND):%Y-%m-%dT%H:%M:%S}"


@lru_cache(maxsize=256)
def _second(text: str) -> int:
    value = micros(datetime.fromisoformat(text + "Z"))
    if value not in _CALENDAR or _second_text(value // SECOND) != text:
        raise ValueError
    return value


def _kind(described: Any) -> str:
    if isinstance(described, list):
        return _kind(described[1]) + "?"
    if isinstance(described, dict):
        return "strings" if described["type"] == "array" else "time"
    return str(described)


def _long(value: int) -> bytes:
    if type(value) is not int or not -(2**63) <= value < 2**63:
        raise TypeError
    rest, digits = (value << 1) ^ (value >> 63), []
    while rest > 127:
        digits.append(rest & 127 | 128)
        rest >>= 7
    return bytes((*digits, rest))


_LENGTHS = [_long(length) for length in range(1024)]


def _string(value: str) -> bytes:
    data = str.encode(value)
    return (_LENGTHS[len(data)] if len(data) < 1024 else _long(len(data))) + data


def _optional_string(value: str) -> bytes:
    data = str.encode(value)
    return b"\2" + (_LENGTHS[len(data)] if len(data) < 1024 else _long(len(data))) + data


def _strings(values: list[str]) -> bytes:
    if type(values) is not list:
        raise TypeError
    return _long(len(values)) + b"".join(map(_string, values)) + b"\0" if values else b"\0"


def _time(value: str | int) -> bytes:
    if not isinstance(value, str):
        if type(value) is not int or value in _CALENDAR:
            raise TypeError
        return _long(value)
    fraction = value[20:26]
    if value[19:] != f".{fraction}Z" or not (fraction.isdigit() and value.isascii()):
        raise ValueError
    return _long(_second(value[:19]) + int(fraction))


_ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "string": _string,
    "string?": _optional_string,
    "strings": _strings,
    "long": _long,
    "long?": lambda value: b"\2" + _long(value),
    "time": _time,
    "time?": lambda value: b"\2" + _time(value),
}
