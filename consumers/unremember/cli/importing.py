"""An import in a terminal: progress, the question, the rejects file and the summary."""

import json as jsonlib
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from rich.progress import Progress

from unremember.cli.access import client
from unremember.cli.output import Unconfirmed, confirm, console, errors, plain, print_json
from unremember.client.importing import Import, Options, Reject, Report
from unremember.model.counting import counted
from unremember.model.files import private_file

_SHOWN = 5


def run_import(file: Path, options: Options, rejects: Path | None, *, dry_run: bool, yes: bool, json: bool) -> Report:
    if rejects is not None and rejects.exists() and file.exists() and rejects.samefile(file):
        raise ValueError("--rejects names the file that is being imported. Name another.")
    with _read(file, options) as job:
        try:
            if not dry_run:
                rejects = rejects or _beside(file)
                _confirm(job.report(), yes=yes)
        except Unconfirmed as error:
            error.count = job.report().expired + job.report().no_policy  # type: ignore[attr-defined]
            raise
        if rejects is None:
            report = job.report()
        else:
            with private_file(rejects) as out:  # Opened first: a place that cannot be written must stop the import.
                report = job.report() if dry_run else _send(job)
                out.writelines(jsonlib.dumps(each._asdict()) + "\n" for each in job.rejects())
            if not report.reasons and rejects.is_file():
                rejects.unlink()
        written = rejects if report.reasons else None
        if json:
            print_json({**asdict(report), "dry_run": dry_run, "rejects": written})
        else:
            _show(report, islice(job.rejects(), _SHOWN), written, dry_run=dry_run)
        return report


def _read(file: Path, options: Options) -> Import:
    memory, said = client(), set[str]()

    def on_wait(error: Exception) -> None:
        if (service := getattr(error, "service", "the gate")) not in said:
            said.add(service)
            errors.print(plain(f"Waiting for {service}. The import goes on when it answers."), style="yellow")

    if str(file) == "-":
        return Import(memory, sys.stdin.buffer, options, on_wait=on_wait)
    with file.open("rb") as stream, _bar() as bar:
        size = os.fstat(stream.fileno()).st_size
        watched = bar.wrap_file(stream, size, description="Reading") if size and errors.is_terminal else stream
        return Import(memory, watched, options, on_wait=on_wait)


def _send(job: Import) -> Report:
    try:
        with _bar() as bar:
            task = bar.add_task("Importing", total=job.report().ready)
            return job.run(confirm=True, progress=lambda rows: bar.advance(task, rows))
    except BaseException:
        left = job.report().ready
        errors.print(f"Stopped with {_rows(left)} to go. Run the same command again: it adds only what is missing.")
        raise


def _bar() -> Progress:
    return Progress(console=errors, transient=True, disable=not errors.is_terminal)


def _beside(file: Path) -> Path:
    name = f"{'stdin' if str(file) == '-' else file.name}.rejects.jsonl"
    return file.with_name(name) if file.is_file() and os.access(file.parent, os.W_OK) else Path(name)


def _confirm(report: Report, *, yes: bool) -> None:
    if report.needs_confirmation:
        doubts = [f"{_rows(report.expired)} would be expired already, and will be left out."] * bool(report.expired)
        doubts += [f"No policy matches {_rows(report.no_policy)}, so the default applies."] * bool(report.no_policy)
        confirm(f"{' '.join(doubts)} Import {_rows(report.ready)}?", yes=yes)


def _show(report: Report, first: Iterable[Reject], rejects: Path | None, *, dry_run: bool) -> None:
    if not report.rows:
        console.print("The file holds no rows, so nothing was imported.", style="yellow")
    elif dry_run:
        console.print(f"Would send {report.ready:,} of {_rows(report.rows)}. Nothing changed.", style="bold")
    else:
        console.print(f"Imported {report.imported:,} of {_rows(report.rows)}.", style="bold")
    counts = {
        "already there": report.already_there,
        "expired, and left out": report.expired,
        "rejected": report.rejected,
        "under no policy, so kept for the default 30 days (a transcript for one)": report.no_policy,
        "kept for less long than their expires_at, by policy": report.shortened,
    }
    for words, count in counts.items():
        if count:
            console.print(f"{count:>9,} {words}", soft_wrap=True)
    if report.kept_as_metadata:
        console.print(plain(f"Kept as metadata: {', '.join(report.kept_as_metadata)}."), soft_wrap=True)
    for reject in first:
        console.print(plain(f"Line {reject.line}, {reject.reason}: {reject.message}"), style="yellow", soft_wrap=True)
    if rejects is not None:
        console.print(
            plain(f"What was left out is in {rejects}, with its text. Delete it when you are done."), soft_wrap=True
        )


def _rows(count: int) -> str:
    return counted(count, "row")
