"""`doctor`: what is wrong with a deployment, and how to mend it."""

from dataclasses import asdict

import typer
from rich.table import Table
from rich.text import Text

from unremember.cli.access import operator_settings
from unremember.cli.commands import OPERATIONS, add
from unremember.cli.output import Json, console, errors, plain, print_json

PANEL = OPERATIONS
_STYLES = {"ok": "green", "warn": "yellow", "fail": "bold red", "unchecked": "dim"}


def register(app: typer.Typer) -> None:
    add(app, PANEL, doctor)


def doctor(json: Json = False) -> None:
    """Check topics, ACLs, keys, disk, clocks, lag and privileges, and say how to mend each. Exits with 1 on a fault."""
    from unremember.cli.checkup import examine

    with errors.status("Checking"):
        findings = [(check, each) for check, found in examine(operator_settings()).items() for each in found]
    failed, warned = (sum(each.status == status for _, each in findings) for status in ("fail", "warn"))
    if json:
        print_json({"ok": not failed, "checks": [{"check": check, **asdict(each)} for check, each in findings]})
    else:
        table = Table(box=None, show_header=False, pad_edge=False)
        for _ in range(3):
            table.add_column(overflow="fold")
        for check, each in findings:
            text = plain(each.found + (f"\nTo mend: {each.mend}" if each.mend else ""))
            table.add_row(Text(each.status, _STYLES[each.status]), check, text)
        console.print(table, f"\nFaults: {failed}. Warnings: {warned}.")
    if failed:
        raise typer.Exit(1)
