"""`demo`."""

from typing import Annotated

import typer

from unremember.cli.commands import START, add
from unremember.cli.output import Json

PANEL = START


def register(app: typer.Typer) -> None:
    add(app, PANEL, demo)


def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Leave it running, with a past to explore.")] = False,
    json: Json = False,
) -> None:
    """Show the whole lifecycle on a throwaway stack, and check each claim. Exits with 1 if one fails."""
    from unremember.cli.proving.demo import run_demo

    if not run_demo(keep=keep, json=json):
        raise typer.Exit(1)
