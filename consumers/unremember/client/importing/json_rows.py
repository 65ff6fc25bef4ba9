"""Rows from JSON Lines, and from a JSON document of any size."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from typing import Any

import ijson

from unremember.client.importing.raw import LONGEST, Raw

# An object may wrap its list of rows under one of these names, as mem0's `get_all` does.
_WRAPPERS = ("results", "memories", "items", "records", "rows", "data")
_OWN_CONTENT = ("content", "memory", "text", "value")
_CHUNK = 16_384
_DEPTHS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_TOO_LONG = f"the row is longer than {LONGEST // 2**20} MB"

Event = tuple[int, str, Any]


def is_document(first_line: str, *, named_lines: bool) -> bool:
    if named_lines:
        return first_line.rstrip() in ("{", "[") or first_line.startswith("[{")
    return first_line.startswith("[") or len(first_line) > LONGEST // 2 or _parsed(0, first_line).fault is not None


def of_lines(pieces: Iterable[tuple[int, str]]) -> Iterator[Raw]:
    for line, parts in groupby(pieces, itemgetter(0)):
        _, text = next(parts)
        if len(text) >= LONGEST:
            yield Raw(line, text[:1000], _TOO_LONG)
        elif not text.isspace():
            raw = _parsed(line, text)
            lists = [value for name, value in raw.data.items() if _wraps(raw.data, name)] if _is_object(raw) else []
            lists = [each for each in lists if isinstance(each, list)]
            yield from (Raw(line, row) for rows in lists for row in rows) if lists else [raw]


def of_document(pieces: Iterable[tuple[int, str]]) -> Iterator[Raw]:
    events = _events(pieces)
    for line, event, value in events:
        if event == "start_array":
            yield from _items(events)
        elif event == "start_map":
            yield from _object(line, events)
        else:
            yield Raw(line, value)


def _is_object(raw: Raw) -> bool:
    return isinstance(raw.data, dict)


def _wraps(beside: Iterable[str], name: str) -> bool:
    return name.lower() in _WRAPPERS and not any(each.lower() in _OWN_CONTENT for each in beside)


def _parsed(line: int, text: str) -> Raw:
    text = text.strip().lstrip("\ufeff")  # Files that were joined keep their byte-order marks.
    try:
        return Raw(line, json.loads(text))
    except json.JSONDecodeError as error:
        return Raw(line, text, f"the line is not JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}")
    except (ValueError, RecursionError):
        return Raw(line, text, "the line nests too deeply, or holds too long a number")


def _events(pieces: Iterable[tuple[int, str]]) -> Iterator[Event]:
    """The parser is fed line by line, as it has no other way to tell where it is."""
    ready = ijson.sendable_list()
    parser = ijson.basic_parse_coro(ready, multiple_values=True, allow_comments=True)
    line = unparsed = 0
    try:
        for line, text in pieces:
            for start in range(0, len(text), _CHUNK):
                parser.send(chunk := text[start : start + _CHUNK].encode())
                unparsed = 0 if ready else unparsed + len(chunk)
                if unparsed > LONGEST:
                    raise ValueError(f"line {line}: {_TOO_LONG}")
                yield from ((line, event, value) for event, value in ready)
                ready.clear()
        parser.close()
    except UnicodeError:
        raise ValueError(f"line {line}: this is not UTF-8. Save the file as UTF-8") from None
    except ijson.JSONError as error:
        cause = str(error).partition("\n")[0].rstrip(". ")  # The other lines quote the file.
        raise ValueError(f"line {line}: this is not valid JSON ({cause})") from None
    yield from ((line, event, value) for event, value in ready)


def _items(events: Iterator[Event]) -> Iterator[Raw]:
    for line, event, value in events:
        if event == "end_array":
            return
        yield Raw(line, _value((line, event, value), events))


def _object(line: int, events: Iterator[Event]) -> Iterator[Raw]:
    """The rows that it wraps, or else itself."""
    fields: dict[str, Any] = {}
    wrapped = False
    for _, event, name in events:
        if event == "end_map":
            break
        first = next(events)
        if first[1] == "start_array" and _wraps(fields, name):
            wrapped = True
            yield from _items(events)
        else:
            fields[name] = _value(first, events)
    if not wrapped:
        yield Raw(line, fields)


def _value(first: Event, events: Iterator[Event]) -> Any:
    builder, depth, size = ijson.ObjectBuilder(), 0, 0
    line, event, value = first
    while True:
        builder.event(event, float(value) if isinstance(value, Decimal) else value)
        depth += _DEPTHS.get(event, 0)
        size += len(value) if isinstance(value, str) else 4
        if size > LONGEST:
            raise ValueError(f"line {line}: {_TOO_LONG}. Put a list of rows at the top of the file, or under `results`")
        if depth == 0:
            return builder.value
        _, event, value = next(events)
