"""`import` and `export`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from unremember.cli.access import client, given
from unremember.cli.commands import DAILY, add
from unremember.cli.commands.daily import Case, DryRun
from unremember.cli.output import Json, Yes, console, errors, plain, print_json
from unremember.model.files import private_file

PANEL = DAILY


def register(app: typer.Typer) -> None:
    add(app, PANEL, import_, export)


def import_(
    file: Annotated[Path, Argument(help="JSON Lines, JSON or CSV; - reads standard input.")],
    subject: Annotated[str | None, Option(help="Whose the rows are that name nobody.")] = None,
    shared: Annotated[bool, Option("--shared", help="Rows that name nobody are for everyone to read.")] = False,
    subject_part: Annotated[
        int | None, Option(help="Which part of a LangGraph namespace is the subject, counted from 0.")
    ] = None,
    dates: Annotated[Literal["day-first", "month-first"] | None, Option(help="How to read 01/02/2026.")] = None,
    column: Annotated[
        list[str] | None, Option(help="NAME=FIELD, NAME=metadata or NAME=ignore. May be repeated.")
    ] = None,
    rejects: Annotated[Path | None, Option(help="Where bad rows go. By default, FILE.rejects.jsonl.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Import memories from a file, an export, mem0 or a LangGraph store. Exits with 1 if a row is rejected."""
    from unremember.cli.importing import run_import
    from unremember.client.importing import Options

    chosen = [each.rpartition("=") for each in column or ()]
    if not all(name for name, _, _ in chosen):
        raise ValueError('--column takes NAME=FIELD, such as --column "Remark=content".')
    options = Options(subject, shared, subject_part, dates, {name: field.strip() for name, _, field in chosen})
    if run_import(file, options, rejects, dry_run=dry_run, yes=yes, json=json).rejected:
        raise typer.Exit(1)


def export(
    out: Annotated[Path | None, Option("--out", "-o", help="By default, standard output.")] = None,
    subject: Annotated[str | None, Option(help="Only this person's. By default, all of the tenant's.")] = None,
    format: Annotated[
        Literal["jsonl", "json", "csv"] | None, Option(help="By default what --out ends in, or else jsonl.")
    ] = None,
    case: Case = None,
    json: Json = False,
) -> None:
    """Write memories with their deadlines, history and lineage, in a form that `import` reads."""
    from unremember.client import importing

    writers = {"jsonl": importing.write_json_lines, "json": importing.write_json, "csv": importing.write_csv}
    memories = client().export(**given(subject=subject, case=case))
    if out is None or str(out) == "-":
        form = format or ("json" if json else "jsonl")
        if form == "csv" and sys.stdout.isatty():
            raise ValueError("CSV cannot escape what would steer a terminal. Add --out FILE, or redirect it.")
        with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as stream:
            writers[form](memories, stream)
        return
    chosen = format or out.suffix.lower().removeprefix(".")
    # Without the byte-order mark, Excel misreads every letter beyond ASCII.
    with errors.status("Exporting"), private_file(out, "utf-8-sig" if chosen == "csv" else "utf-8") as file:
        count = writers.get(chosen, importing.write_json_lines)(memories, file)
    if json:
        print_json({"count": count, "out": out})
    else:
        console.print(
            plain(f"Memories written to {out}: {count:,}. Forgetting does not reach this copy."), soft_wrap=True
        )
