"""`scrub`: takes removed text out of the files now, instead of at the next scheduled time."""

import time

import typer

from unremember.cli.access import opened
from unremember.cli.commands import OPERATIONS, add
from unremember.cli.output import Json, Yes, console, print_json
from unremember.model.clock import moment

PANEL = OPERATIONS


def register(app: typer.Typer) -> None:
    add(app, PANEL, scrub)


def scrub(json: Json = False, yes: Yes = False) -> None:
    """Take all that was forgotten, expired or refused out of Kafka's and Postgres's files. Returns when it is done."""
    from unremember.engine import scrubbing
    from unremember.engine.desk import open_desk

    started = time.monotonic()
    with open_desk(opened()[0], "unremember-scrub") as desk:
        result = scrubbing.scrub(desk)
    seconds, until = round(time.monotonic() - started, 1), moment(result.declared_until)
    if json:
        print_json({**result._asdict(), "verified": not result.unverified, "declared_until": until, "seconds": seconds})
    elif not result.needed:
        console.print("No removed text was waiting, so nothing was rewritten.")
    elif not result.unverified:
        console.print(f"Scrubbed Kafka's segments, and Postgres's tables and WAL, in {seconds} s.")
    else:
        verdict = "Removed text remains in Postgres. Mend this, and scrub again:"
        if until:
            verdict = f"Gone by {until:%Y-%m-%d}: declared by the provider, not verified."
        console.print("\n  ".join([verdict, *result.unverified]), style="yellow", soft_wrap=True)
    if result.unverified and not until:
        raise typer.Exit(1)
