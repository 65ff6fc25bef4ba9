"""`up`, `down` and `status`: the local stack, whose data is under UNREMEMBER_HOME."""

from typing import TYPE_CHECKING

import typer

from unremember.cli.commands import START, add
from unremember.cli.output import Json, console, errors, print_json
from unremember.model.home import home_folder

if TYPE_CHECKING:
    from unremember.local.stack import LocalStack

PANEL = START


def register(app: typer.Typer) -> None:
    add(app, PANEL, up, down, status)


def up(json: Json = False) -> None:
    """Start Kafka, Postgres and Unremember on this machine, in the background."""
    stack = _stack()
    with errors.status("Starting"):
        stack.up(progress=errors.print)
    _show(stack, json)


def down(json: Json = False) -> None:
    """Stop the local stack. Its data stays."""
    stack = _stack()
    with errors.status("Stopping"):
        stack.down()
    _show(stack, json)


def status(json: Json = False) -> None:
    """Show the local stack's addresses and processes. Exits with 1 unless it is running."""
    if not _show(_stack(), json):
        raise typer.Exit(1)


def _stack() -> "LocalStack":
    from unremember.local.stack import LocalStack

    return LocalStack(home_folder())


def _show(stack: "LocalStack", json: bool) -> bool:
    found = stack.status() if stack.exists else None
    if json:
        print_json(found or {"running": False, "url": None, "kafka": None, "postgres": None, "pids": {}})
    elif found is None:
        console.print(f"There is no stack in {stack.home}. Start one with `unremember up`.", soft_wrap=True)
    elif not found.pids:
        console.print(f"Stopped. The data is in {stack.home}; `unremember up` starts it again.", soft_wrap=True)
    else:
        if found.running:
            console.print("Running", style="bold green")
        else:
            console.print("Only partly running. See the logs, or run `unremember up`.", style="bold yellow")
        rows = {
            "Gateway": found.url,
            "Kafka": found.kafka,
            "Postgres": found.postgres.rpartition("@")[2],  # The password is in --json only.
            "Data": stack.home,
            "Logs": stack.home / "logs",
            "Processes": ", ".join(f"{name} {pid}" for name, pid in found.pids.items()),
        }
        for label, value in rows.items():
            console.print(f"  {label:<10}{value}", soft_wrap=True)
    return found is not None and found.running
