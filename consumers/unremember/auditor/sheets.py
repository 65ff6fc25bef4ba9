"""A selection as a CSV that is safe to open in a spreadsheet, and the proof that a CSV is a whole selection."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from unremember.auditor.findings import Tampered, Verified
from unremember.auditor.kept import verify_against
from unremember.auditor.leaves import Fields
from unremember.auditor.selecting import matcher
from unremember.model.auditing import Selection
from unremember.model.files import private_file

COLUMNS = (
    *("seq", "at", "action", "reason", "detail", "memory_id", "revision", "memory_ids", "count", "checksum"),
    *("policy_ids", "policy_version", "strategy", "pii_categories", "agent", "pipeline", "purpose", "initiator"),
    *("case", "due", "target", "position", "id", "tenant"),
)

_IDS_IN_A_ROW = 200  # A spreadsheet's cell holds 32,767 characters.
# What a spreadsheet would run as a formula, or turn into a number or a date.
_NOT_INERT = re.compile(r"\s*[=+\-@'\uff1d\uff0b\uff0d\uff20]|[\t\r\n]|\d[\d .:/-]*(?:[eE][+-]?\d+)?$")


def write_csv(bundle: Path, public_key: str, selection: Selection, out: Path) -> tuple[Verified, int]:
    """Also gives the number of entries chosen. The file appears only if the bundle verifies."""
    matches, chosen = matcher(selection), 0
    # Without the byte-order mark, Excel reads UTF-8 in a local code page.
    with private_file(out, "utf-8-sig") as file:
        sheet = csv.writer(file)
        sheet.writerow(COLUMNS)

        def visit(entry: Fields) -> None:
            nonlocal chosen
            if matches(entry):
                chosen += 1
                sheet.writerows(rows_of(entry))

        return verify_against(bundle, public_key, (), visit), chosen


def check_csv(
    bundle: Path, public_key: str, kept: Sequence[Path], selection: Selection, sheet: Path
) -> tuple[Verified, int]:
    """Raises Tampered unless the bundle verifies, and the CSV has exactly its entries that match, in order."""
    matches, chosen = matcher(selection), 0
    fault: Tampered | None = None
    rows = _read(sheet)
    if next(rows, (1, None))[1] != list(COLUMNS):
        raise ValueError(
            f"{sheet} does not start with the columns that Unremember wrote, separated by commas. "
            "Check the original: a spreadsheet changes a file when it saves it."
        )

    def visit(entry: Fields) -> None:
        nonlocal chosen, fault
        # A fault in the bundle would explain one in the CSV, so it is reported first.
        if fault is None and matches(entry):
            chosen += 1
            for wanted in rows_of(entry):
                fault = fault or _difference(sheet, wanted, next(rows, None))

    verified = verify_against(bundle, public_key, kept, visit)
    if fault := fault or _difference(sheet, None, next(rows, None)):
        raise fault
    return verified, chosen


def _difference(sheet: Path, wanted: list[str] | None, found: tuple[int, list[str]] | None) -> Tampered | None:
    number, row = found or (None, None)
    if row == wanted:
        return None
    seq = int(row[0]) if row and re.fullmatch("[0-9]{1,18}", row[0]) else None
    if wanted and (row is None or (seq is not None and seq > int(wanted[0]))):
        message = f"{sheet} lacks entry {wanted[0]}, which these filters select."
    elif wanted and row and row[0] == wanted[0]:
        column = next((name for name, a, b in zip(COLUMNS, wanted, row, strict=False) if a != b), "the last column")
        message = f"in {sheet}, entry {wanted[0]} differs from the bundle in {column}."
    else:
        return Tampered(
            "selection", f"{sheet} has a row that these filters do not select here.", line=number, first=seq
        )
    return Tampered("selection", message, line=number, first=int(wanted[0]))


def _read(sheet: Path) -> Iterator[tuple[int, list[str]]]:
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file)
        try:
            yield from ((reader.line_num, row) for row in reader if any(cell.strip() for cell in row))
        except (UnicodeDecodeError, csv.Error):
            raise ValueError(f"{sheet} is not a CSV file in UTF-8, from line {reader.line_num + 1} on.") from None


def rows_of(entry: Fields) -> Iterator[list[str]]:
    """One row, and more like it where the entry names more memories than a cell holds."""
    ids = entry.get("memory_ids", [])
    for start in range(0, len(ids) or 1, _IDS_IN_A_ROW):
        part = entry | {"memory_ids": ids[start : start + _IDS_IN_A_ROW]}
        yield [_cell(part.get(name)) for name in COLUMNS]


def _cell(value: Any) -> str:
    if value is None or isinstance(value, int):
        return "" if value is None else str(value)
    text: str = " | ".join(value) if isinstance(value, list) else value
    return f"'{text}" if _NOT_INERT.match(text) else text
