"""Writes memories in the forms that an import reads. Each function streams, and returns how many it wrote."""

import csv
import json
from collections.abc import Iterable
from typing import IO, Any

from unremember.client.importing.tables import IS_JSON, inert
from unremember.model.content import as_text
from unremember.model.results import Record

_COLUMNS = (*(name for name in Record.model_fields if name != "score"), "shared", IS_JSON)


def write_json_lines(memories: Iterable[Record], out: IO[str]) -> int:
    count = 0
    for memory in memories:
        out.write(_line(memory) + "\n")
        count += 1
    return count


def write_json(memories: Iterable[Record], out: IO[str]) -> int:
    count = 0
    out.write("[")
    for memory in memories:
        out.write((",\n" if count else "\n") + _line(memory))
        count += 1
    out.write("\n]\n")
    return count


def write_csv(memories: Iterable[Record], out: IO[str]) -> int:
    """Open a file for it with `newline=""`."""
    # Every cell is quoted, so that a spreadsheet that splits on semicolons cannot start a cell inside a text.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    count = 0
    for memory in memories:
        fields: dict[str, Any] = {**_fields(memory), IS_JSON: not isinstance(memory.content, str)}
        writer.writerow("" if fields[name] is None else inert(as_text(fields[name])) for name in _COLUMNS)
        count += 1
    return count


def _fields(memory: Record) -> dict[str, Any]:
    return memory.model_dump(mode="json", exclude={"score"}) | {"shared": memory.subject is None}


def _line(memory: Record) -> str:
    # These are valid in JSON, but steer a terminal or end a line for some readers.
    return json.dumps(_fields(memory), ensure_ascii=False).translate(_ESCAPES)


_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(127, 160), 0x2028, 0x2029)}
