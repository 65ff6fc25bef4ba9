"""Rows from CSV, as people and spreadsheets save it."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from unremember.client.importing.columns import Columns, folded
from unremember.client.importing.raw import LONGEST, Raw

IS_JSON = "content_is_json"

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_NOTHING = {"", "-", "NULL", "null", "None", "N/A", "n/a", "#N/A", "NA", "NaN", "\\N"}
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[Ee]\+[0-9]+")
_ACTIVE = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|['\t\r\n]")


def inert(cell: str) -> str:
    """A cell that no spreadsheet runs as a formula. Reading an export takes the quote off again."""
    return f"'{cell}" if _ACTIVE.match(cell) else cell


def rows(pieces: Iterator[tuple[int, str]], columns: Columns) -> Iterator[Raw]:
    head = list(islice(pieces, _HEADER_WITHIN))
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST))
    at, separator = _find_header(head, columns)
    records = _records((text for _, text in chain(head[at:], pieces)), separator, head[at][0])
    line, header = next(records)
    header = [name.strip() for name in header]
    names = _names(header)
    if twice := [name for name in header if folded(name) and names.count(folded(name)) > 1]:
        raise ValueError(f'line {line}: two columns are named "{twice[0]}". Rename or remove one')
    exported = IS_JSON in header
    filled = (each for each in records if any(map(str.strip, each[1])) and _names(each[1]) != names)
    sample = list(islice(filled, _HEADER_WITHIN))
    # Some programs end every row with a separator. In only some rows, one more cell means that a text was split.
    width = max(len(header), min((len(cells) for _, cells in sample), default=0))
    for line, cells in chain(sample, filled):
        if len(cells) > width or any(map(str.strip, cells[len(header) :])):
            fault = f"the row has more cells than the header's {len(header)}. Quote a text that holds a {separator!r}"
            yield Raw(line, separator.join(cells), fault)
        else:
            named = {name or f"column {at + 1}": cells[at] for at, name in enumerate(header[: len(cells)])}
            yield _of_export(line, named) if exported else _as_typed(line, named, columns)


def _names(cells: list[str]) -> list[str]:
    return [folded(cell[:64]) for cell in cells]


def _find_header(head: list[tuple[int, str]], columns: Columns) -> tuple[int, str]:
    """The first line that names the content, and the separator under which it names most fields."""
    found = []
    for at, (_, text) in enumerate(head):
        for separator in _SEPARATORS:
            cells = next(csv.reader([text[:10_000]], delimiter=separator, skipinitialspace=True), [])
            fields = {columns.field_of(cell) for cell in cells} - {None}
            if "content" in fields or {"namespace", "value"} <= set(map(folded, cells)):
                # A title such as "Memory" can pass for a header of one column, so a fuller one goes first.
                found.append((len(fields) < 2, at, -len(fields), -len(cells), separator))
    if not found:
        raise ValueError(
            f"none of its first {_HEADER_WITHIN} lines is a header with a column named content, text or memory. "
            'Add one, or name the column: --column "Remark=content"'
        )
    best = min(found)
    return best[1], best[-1]


def _records(lines: Iterable[str], separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
    # Strict, because a stray quote would otherwise swallow the rows after it, and with them other people's text.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"line {line}: a quoted cell does not end where it should ({error}). Write a quote inside a cell twice"
        ) from None


def _as_typed(line: int, cells: dict[str, str], columns: Columns) -> Raw:
    fields = {}
    for name, cell in cells.items():
        field, cell = columns.field_of(name), cell.strip().replace("\r\n", "\n")
        if field == "subject" and _ROUNDED.fullmatch(cell):
            return Raw(line, cells, f"{name}: a spreadsheet has rounded this id. Format the column as text")
        if cell not in _NOTHING or field == "content":
            # A column of whole numbers with a gap in it is saved as 1042.0, who is still person 1042.
            fields[name] = cell.removesuffix(".0") if field == "subject" and cell[:-2].isdecimal() else cell
    return Raw(line, fields)


def _of_export(line: int, cells: dict[str, str]) -> Raw:
    fields: dict[str, Any] = {name: cell.removeprefix("'") for name, cell in cells.items() if cell}
    if fields.pop(IS_JSON, "").lower() == "true":
        try:
            fields["content"] = json.loads(fields.get("content", ""))
        except (ValueError, RecursionError):
            return Raw(line, fields, f"content: is not JSON, although {IS_JSON} says so")
    return Raw(line, fields)
