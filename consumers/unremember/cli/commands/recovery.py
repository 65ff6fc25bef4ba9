"""`backup`, `restore` and `rebuild`."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unremember.cli.access import opened, operator_settings
from unremember.cli.commands import OPERATIONS, add
from unremember.cli.output import Json, Yes, confirm, console, errors, print_json, print_table
from unremember.model.clock import moment
from unremember.model.home import home_folder

if TYPE_CHECKING:
    from unremember.model.settings import Settings
    from unremember.recovery.restoring import Restored
    from unremember.vault.dumps import Manifest

PANEL = OPERATIONS

_TIME = "%Y-%m-%d %H:%M:%S UTC"


def register(app: typer.Typer) -> None:
    add(app, PANEL, backup, restore, rebuild)


def backup(
    list_: Annotated[bool, typer.Option("--list", help="Show the backups in the vault, and make none.")] = False,
    json: Json = False,
    yes: Yes = False,
) -> None:
    """Write an encrypted backup to the vault, while the system runs. Transcripts are left out."""
    if list_:
        from unremember.recovery.restoring import listed

        found = [_described(each) for each in listed(_target()[0])]
        if json:
            print_json(found)
        else:
            rows = ([f"{cell:{_TIME}}" if "_at" in name else cell for name, cell in each.items()] for each in found)
            print_table(["id", "made", "expires", "memories", "bytes"], rows, empty="The vault holds no backup.")
        return
    from unremember.engine import backups
    from unremember.engine.desk import open_desk

    with open_desk(opened()[0]) as desk, _bar("Saving") as report:
        made = _described(backups.backup(desk, initiator="operator", report=report))
    if json:
        print_json(made)
    else:
        console.print(f"Backup {made['id']}. Memories: {made['memories']:,}. It expires {made['expires_at']:{_TIME}}.")
        console.print(f"Restoring it takes all of {desk.settings.vault}, and the keyring.", soft_wrap=True)


def restore(
    id: Annotated[str, typer.Argument(help="A backup, from `unremember backup --list`.")],
    json: Json = False,
    yes: Yes = False,
) -> None:
    """Restore a backup from the vault. What was forgotten since stays forgotten."""
    from unremember.recovery.restoring import Restore

    planned, maintenance = _target()
    checked = Restore(planned, id.strip())
    with maintenance as (settings, stop), _bar("Restoring") as report:
        restored = checked.run(settings, partial(confirm, yes=yes), stop, report)
    if json:
        print_json(restored)
    else:
        console.print("\n".join(_told(restored)), soft_wrap=True)


def rebuild(
    reembed: Annotated[
        bool, typer.Option("--reembed", help="Also embed every memory again, with UNREMEMBER_EMBEDDER.")
    ] = False,
    json: Json = False,
    yes: Yes = False,
) -> None:
    """Drop the database and build it again from Kafka. Nothing is lost; nothing is served meanwhile."""
    if reembed:
        from unremember.engine.reading import TextReader, install_models
        from unremember.model.keyring import Keyring
        from unremember.recovery import reembedding

        planned, maintenance = _target()
        Keyring.load(planned.keyring)
        install_models(planned)
        reader = TextReader(planned)
        done: dict[str, Any] = {"embedder": reader.identity}  # An endpoint is asked now, before anything stops.
        with maintenance as (settings, stop), _bar("Embedding") as report:
            stop()
            done["memories"] = reembedding.reembed(settings, reader, report)
    else:
        from unremember.recovery import rebuilding

        settings, _, deployment = opened()
        with _bar("Rebuilding") as report:
            done = {"embedder": deployment.embedder, "memories": rebuilding.rebuild(settings, report)}
    if json:
        print_json(done)
    else:
        console.print(f"Rebuilt from Kafka. Memories: {done['memories']:,}. Embedder: {done['embedder']}.")


def _target() -> "tuple[Settings, AbstractContextManager[tuple[Settings, Callable[[], None]]]]":
    """The settings; and a block that starts and stops the local stack's processes, if that is what they name."""
    if "UNREMEMBER_KAFKA" in os.environ:
        settings = operator_settings()
        return settings, nullcontext((settings, lambda: None))
    from unremember.local.stack import LocalStack

    stack = LocalStack(home_folder())
    return stack.next_settings(), stack.maintenance(errors.print)


def _described(backup: "Manifest") -> dict[str, Any]:
    return {
        "id": backup.id,
        "started_at": moment(backup.started_at),
        "expires_at": moment(backup.expires_at),
        "memories": backup.memories,
        "bytes": sum(share.size for share in backup.shares),
    }


def _told(restored: "Restored") -> Iterator[str]:
    if (lost := restored.lost) is None:
        yield f"Kafka was intact, so nothing was lost. The database was rebuilt. Memories: {restored.memories:,}."
        return
    yield f"Restored {restored.id} as generation {restored.generation} of the log. Memories: {restored.memories:,}."
    yield f"Lost: what was written from {lost.since:{_TIME}} to {lost.until:{_TIME}} (at least {lost.memories:,})."
    yield f"The ledger and the audit trail reached {lost.recorded_until:{_TIME}}. Repeat any later forget or erasure."
    if restored.replaced:
        yield f"What Kafka held before is in the backup {restored.replaced}."


@contextmanager
def _bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """It appears with the first report, so that a question can be asked before."""
    from rich.progress import Progress

    bar = Progress(console=errors, transient=True, disable=not errors.is_terminal)
    task = bar.add_task(title, total=None)

    def report(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
