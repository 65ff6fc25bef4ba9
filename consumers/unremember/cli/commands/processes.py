"""`init`, `worker` and `serve`: Unremember against any Kafka and Postgres."""

import logging
import os
import signal
import subprocess
import sys
from importlib import import_module
from typing import Annotated, Literal, NoReturn, get_args

import typer

from unremember.cli.access import opened, operator_settings
from unremember.cli.commands import OPERATIONS, add
from unremember.cli.output import Json, console, print_json
from unremember.model.logs import start_logging

log = logging.getLogger(__name__)

PANEL = OPERATIONS
Worker = Literal["tagger", "gate", "janitor"]


def register(app: typer.Typer) -> None:
    add(app, PANEL, init, worker, serve)


def init(
    json: Json = False,
    show_token: Annotated[bool, typer.Option("--show-token", help="Also print the operator's token.")] = False,
    grant: Annotated[
        bool, typer.Option("--grant", help="Also give each Kafka principal User:<role> the rights of its role.")
    ] = False,
    keyring_only: Annotated[
        bool, typer.Option("--keyring-only", help="Only create the keyring, to put it in a secret store first.")
    ] = False,
) -> None:
    """Create the topics, the keyring and the operator's credential. Running it again changes nothing."""
    from unremember.engine.founding import found
    from unremember.log import access
    from unremember.model.keyring import Keyring

    settings = operator_settings()
    if keyring_only and not settings.keyring.exists():
        Keyring.generate().save(settings.keyring)
    keyring = Keyring.load(settings.keyring) if keyring_only else found(settings)
    if grant:
        access.grant(settings)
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
    _become_service()
    if only is None:
        _run_all()
    from unremember.processors import probes

    # Each worker is safe to end at any moment. The tagger and the gate replace this, to leave their group first.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    settings, keyring, deployment = opened()
    probes.serve(settings)
    run = import_module(f"unremember.processors.{only}").run
    if only == "janitor":
        probes.STARTED.set()
    log.info("The %s is starting", only)
    run(settings, keyring, deployment)


def serve(json: Json = False) -> None:
    """Run the gateway until stopped: the HTTP API and the dashboard. The log is JSON lines."""
    _become_service()
    from unremember.gateway.server import run

    run(*opened())


def _become_service() -> None:
    start_logging()
    # Without a handler, the first process of a container ignores the signal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _run_all() -> NoReturn:
    opened()  # A wrong set-up is reported once, and with its own exit code.
    line = [sys.executable, "-m", "unremember.cli", "worker", "--only"]
    variables = os.environ | {"UNREMEMBER_PROBE_PORT": ""}  # Three processes cannot share one port.
    children = [subprocess.Popen([*line, name], env=variables) for name in get_args(Worker)]
    try:
        os.wait()  # When one ends all do, so that whatever supervises this command starts them again.
    finally:
        for child in children:
            child.terminate()
        for child in children:
            child.wait()
    raise typer.Exit(1)
