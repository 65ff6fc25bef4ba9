"""`keyring export` and `keyring import`: the one file without which no data can be used."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unremember.cli.access import operator_settings
from unremember.cli.commands import OPERATIONS, group
from unremember.cli.output import Json, Yes, console, print_json
from unremember.model.errors import Misconfigured

if TYPE_CHECKING:
    from unremember.model.keyring import Keyring

PANEL = OPERATIONS

_LARGEST = 4096


def register(app: typer.Typer) -> None:
    group(app, PANEL, "keyring", "Keep a copy of the keyring, and put it back.", export, import_)


def export(
    file: Annotated[Path | None, typer.Argument(help="A new file, or - for standard output.")] = None,
    out: Annotated[Path | None, typer.Option("--out", help="The same as FILE.")] = None,
    json: Json = False,
    yes: Yes = False,
) -> None:
    """Write a copy of the keyring. It is not encrypted: keep it as a secret, and apart from the vault."""
    from unremember.model.keyring import Keyring

    if (target := file or out) is None:
        raise ValueError("Say where the copy goes: `unremember keyring export FILE`, or - for standard output.")
    keyring = Keyring.load(operator_settings().keyring)
    if target == Path("-"):
        print(keyring.dump())
        return
    if not _place(keyring, target):
        raise ValueError(f"{target} exists, and was left as it is. Choose another name.")
    _tell(keyring, target, json, "Whoever has this file and the vault can read every backup.")


def import_(
    file: Annotated[Path, typer.Argument(help="What `keyring export` wrote, or - for standard input.")],
    json: Json = False,
    yes: Yes = False,
) -> None:
    """Put a copy of the keyring in its place. Another keyring that is there is never replaced."""
    from unremember.model.keyring import Keyring

    with sys.stdin.buffer if file == Path("-") else file.open("rb") as source:
        try:
            keyring = Keyring.parse(source.read(_LARGEST))
        except Misconfigured:
            raise ValueError(f"{file} is not a whole keyring of this release. Nothing was changed.") from None
    target = operator_settings().keyring
    if not _place(keyring, target):
        raise Misconfigured(
            f"{target} is another keyring, or a damaged one, and data may depend on it. Nothing was changed. "
            "Use a new UNREMEMBER_HOME or UNREMEMBER_KEYRING, or move that file away first."
        )
    _tell(keyring, target, json, "`unremember backup --list` shows what it can restore.")


def _place(keyring: "Keyring", path: Path) -> bool:
    """Whether the file holds this keyring afterwards."""
    try:
        keyring.save(path)
    except FileExistsError:
        try:
            return keyring.load(path) == keyring
        except Misconfigured:
            return False
    return True


def _tell(keyring: "Keyring", path: Path, json: bool, advice: str) -> None:
    if json:
        print_json({"keyring": path, "fingerprint": keyring.fingerprint})
    else:
        console.print(f"The keyring {keyring.fingerprint} is in {path}. {advice}", soft_wrap=True)
