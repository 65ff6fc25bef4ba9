"""`drill`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from unremember.cli.commands import OPERATIONS, add
from unremember.cli.output import Json, Yes

PANEL = OPERATIONS


def register(app: typer.Typer) -> None:
    add(app, PANEL, drill)


def drill(
    out: Annotated[Path | None, Option(help="The signed record. By default, drill-<time>.txt here.")] = None,
    scrub: Annotated[bool, Option("--scrub", help="Also scrub the deployment, and search the broker's files.")] = False,
    timeout: Annotated[float, Option(min=0, help="Seconds to wait for each thing that takes time.")] = 120,
    verify: Annotated[Path | None, Option(help="Check an earlier record instead. It needs no stack.")] = None,
    public_key: Annotated[str | None, Option(help="For --verify: what `audit key` printed.")] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Prove forgetting on this deployment, in a tenant of its own. Exits with 1 if a check fails."""
    from unremember.cli.proving import record

    if verify is not None and public_key is not None:
        passed = record.verify_record(verify, public_key, json=json)
    elif verify is None and public_key is None:
        passed = record.run_drill(out, scrub=scrub, patience=timeout, json=json)
    else:
        raise ValueError("--verify and --public-key go together.")
    if not passed:
        raise typer.Exit(1)
