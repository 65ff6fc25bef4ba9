"""The commands. Each module names its `PANEL` in the help, and adds its commands with `register(app)`."""

from collections.abc import Callable

import typer

START, DAILY, OFFICER, GOVERNANCE, AUDITOR, OPERATIONS = PANELS = (
    "Getting started",
    "Daily work",
    "A privacy officer's work",
    "Governance",
    "An auditor's work",
    "Operations",
)


def add(app: typer.Typer, panel: str | None, *commands: Callable[..., None]) -> None:
    """A command is named after its function, without a trailing underscore."""
    for command in commands:
        app.command(command.__name__.rstrip("_").replace("_", "-"), rich_help_panel=panel)(command)


def group(app: typer.Typer, panel: str, name: str, help: str, *commands: Callable[..., None]) -> None:
    inner = typer.Typer(help=help, no_args_is_help=True)
    add(inner, None, *commands)
    app.add_typer(inner, name=name, rich_help_panel=panel)
