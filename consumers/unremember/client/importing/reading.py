"""Opens a file of any of the formats, and gives its rows one by one."""

import io
import re
from collections.abc import Iterator
from itertools import chain, dropwhile
from typing import BinaryIO

from unremember.client.importing import json_rows, tables
from unremember.client.importing.columns import Columns
from unremember.client.importing.raw import Raw, pieces
from unremember.model import limits

_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def rows_of(file: BinaryIO, name: str, columns: Columns) -> Iterator[Raw]:
    """Raises ValueError if the file as a whole cannot be read. It reads once, so a pipe will do."""
    # A byte that is not UTF-8 is kept as it is, so that only its own row is rejected.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline="")
    try:
        lines = dropwhile(lambda each: each[1].isspace(), pieces(text))
        if (first := next(lines, None)) is None:
            return
        start, everything = first[1].lstrip(), chain([first], lines)
        if "\0" in start[:8] or start.startswith(("PK\3\4", "\x1f\udc8b")):
            raise ValueError("it is UTF-16, a workbook or an archive. Save it as CSV or JSON, in UTF-8")
        suffix = name.lower().rpartition(".")[2]
        if suffix in ("csv", "tsv") or not (suffix in ("json", "jsonl", "ndjson") or start[0] in "[{"):
            found = tables.rows(everything, columns)
        elif json_rows.is_document(start, named_lines=suffix in ("jsonl", "ndjson")):
            found = json_rows.of_document(everything)
        else:
            found = json_rows.of_lines(everything)
        yield from map(_vetted, found)
    finally:
        if not file.closed:
            text.detach()  # The file is the caller's to close.


def _vetted(raw: Raw) -> Raw:
    level = [raw.data]
    for _ in range(2 * limits.NESTING):
        if any(isinstance(each, str) and _NOT_UTF8.search(each) for each in level):
            raw = raw._replace(fault="the row is not UTF-8. Save the file as UTF-8")
        objects = [each for each in level if isinstance(each, dict)]
        lists = [each for each in level if isinstance(each, list)]
        if not (level := list(chain(*objects, *map(dict.values, objects), *lists))):
            return raw
    return Raw(raw.line, None, f"the row nests deeper than {limits.NESTING} levels")
