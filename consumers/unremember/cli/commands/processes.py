"""`init`, `worker` and `serve`: Unremember against any Kafka and Postgres."""

import os
import signal
import subprocess
import sys
from importlib import import_module
from typing import Annotated, Literal, get_args

import typer

from unremember.cli.access import opened, operator_settings
from unremember.cli.commands import OPERATIONS, add
from unremember.cli.output import Json, console, print_json
from unremember.model.logs import start_logging

PANEL = OPERATIONS
Worker = Literal["tagger", "gate", "janitor"]


def register(app: typer.Typer) -> None:
    add(app, PANEL, init, worker, serve)


def init(
    json: Json = False,
    show_token: Annotated[bool, typer.Option("--show-token", help="Also print the operator's token.")] = False,
) -> None:
    """Create the topics, the keyring and the operator's credential. Running it again changes nothing."""
    from unremember.engine.founding import found

    settings = operator_settings()
    keyring = found(settings)
    # Only on request: this often runs as a job whose output goes to a log.
    token = keyring.root_token().text if show_token else None
    if json:
        print_json({"keyring": settings.keyring, "fingerprint": keyring.fingerprint, "token": token})
    else:
        console.print(f"Ready. Keep a copy of {settings.keyring}: without it the data cannot be used.", soft_wrap=True)
        console.print(token or "`unremember init --show-token` prints the operator's token.", soft_wrap=True)


def worker(
    only: Annotated[Worker | None, typer.Option(help="Run this one. By default, each runs as a child.")] = None,
    json: Json = False,
) -> None:
    """Run the tagger, the gate and the janitor until stopped. The log is JSON lines."""
    start_logging()
    if only is not None:
        import_module(f"unremember.processors.{only}").run(*opened())
        return
    children = [
        subprocess.Popen([sys.executable, "-m", "unremember.cli", "worker", "--only", n]) for n in get_args(Worker)
    ]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        os.wait()  # When one ends all do, so that whatever supervises this command starts them again.
    finally:
        for child in children:
            child.terminate()
        for child in children:
            child.wait()
    raise typer.Exit(1)


def serve(json: Json = False) -> None:
    """Run the gateway until stopped: the HTTP API and the dashboard. The log is JSON lines."""
    from unremember.gateway.server import run

    start_logging()
    run(*opened())
