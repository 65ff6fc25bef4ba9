"""The `unremember` command, and what each kind of failure exits with."""

import os
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from unremember.cli import commands
from unremember.cli.output import Unconfirmed, errors, plain, print_json
from unremember.model.errors import Misconfigured, Pending, Refused, Unavailable
from unremember.model.logs import describe

_EXITS: dict[type[Exception], tuple[int, str]] = {
    Refused: (1, "refused"),
    ValueError: (2, "invalid"),
    OSError: (2, "invalid"),
    Unavailable: (3, "unavailable"),
    Pending: (4, "pending"),
    Unconfirmed: (5, "needs_confirmation"),
    Misconfigured: (6, "misconfigured"),
}


def application() -> typer.Typer:
    app = typer.Typer(
        help="Governed memory for AI agents: every memory has a contract, and forgetting can be checked.",
        epilog="Exit codes: 1 refused or failed, 2 wrong input, 3 unavailable, 4 pending, 5 unconfirmed, 6 set-up.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # They would print local variables, and so users' text.
    )
    modules = [import_module(f"{commands.__name__}.{each.name}") for each in iter_modules(commands.__path__)]
    for module in sorted(modules, key=lambda module: commands.PANELS.index(module.PANEL)):
        module.register(app)
    return app


def main() -> None:
    try:
        application()(prog_name="unremember")
    except BrokenPipeError:
        os._exit(0)
    except Exception as error:
        code, reason = next((found for kind, found in _EXITS.items() if isinstance(error, kind)), (70, "error"))
        message = f"Unremember failed: {describe(error)}" if code == 70 else str(error)
        if "--json" in sys.argv:
            details = {name: getattr(error, name) for name in ("id", "count", "service") if hasattr(error, name)}
            print_json(
                {"reason": error.reason if isinstance(error, Refused) else reason, "message": message, **details}
            )
        errors.print(plain(message), style="red", soft_wrap=True)
        sys.exit(code)
