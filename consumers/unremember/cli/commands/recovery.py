"""`backup`, `restore` and `rebuild`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from unremember.cli.access import opened
from unremember.cli.commands import OPERATIONS, add
from unremember.cli.output import Json, Yes, console, errors, print_json

PANEL = OPERATIONS


def register(app: typer.Typer) -> None:
    add(app, PANEL, rebuild)


def rebuild(json: Json = False, yes: Yes = False) -> None:
    """Drop the database and build it again from Kafka. Nothing is lost; nothing is served meanwhile."""
    from unremember.recovery import rebuilding

    settings, _, _ = opened()
    with _bar("Rebuilding") as report:
        memories = rebuilding.rebuild(settings, report)
    if json:
        print_json({"memories": memories})
    else:
        console.print(f"Rebuilt from Kafka. Memories: {memories}.")


@contextmanager
def _bar(title: str) -> Iterator[Callable[[int, int], None]]:
    from rich.progress import Progress

    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
