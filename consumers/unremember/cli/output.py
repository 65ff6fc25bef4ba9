"""How commands print: results on standard output, everything else on standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer
from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Markup is off so that a memory's text is never read as formatting.
console = Console(markup=False, highlight=False, emoji=False)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False)

Json = Annotated[bool, typer.Option("--json", help="Print JSON for programs.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Confirm without asking.")]

_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if code != 10} | {9: " "}


def print_json(data: Any) -> None:
    print(json.dumps(to_jsonable_python(data), indent=2))


def plain(value: object) -> Text:
    """A value as inert text: it can neither style nor steer the terminal."""
    return Text("" if value is None else str(value).translate(_CONTROLS))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> None:
    table = Table(box=None, header_style="bold", pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold", no_wrap=column == "id")
    for row in rows:
        table.add_row(*map(plain, row))
    console.print(table if table.row_count else empty)


class Unconfirmed(Exception):
    """A destructive step was not confirmed, so nothing changed."""


def confirm(question: str, *, yes: bool) -> None:
    """Return only if the user agrees, with --yes or at a terminal."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise Unconfirmed(f"{question} Nothing changed. Add --yes to confirm.")
    if not typer.confirm(question, err=True):
        raise Unconfirmed("Nothing changed.")
