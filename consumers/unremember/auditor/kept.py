"""What an auditor has kept, as they saved it: the public key, checkpoints, and earlier bundles."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from unremember.auditor.findings import Tampered, Verified
from unremember.auditor.parsing import objects, unambiguous
from unremember.auditor.verifying import Visit, is_bundle, verify_file
from unremember.model import notes

_KEPT_BYTES = 2**16


def read_key(given: str) -> str:
    """From the key itself, or the name of a file with what `audit key` printed."""
    if os.path.exists(given):
        return notes.checked_key(_printed(_text(Path(given)), "public_key"))
    if "+" not in given:
        raise ValueError("--public-key is neither a file nor a key. `unremember audit key` prints the key.")
    return notes.checked_key(_printed(given, "public_key"))


def read_checkpoint(path: Path, public_key: str) -> notes.Checkpoint:
    """From what `audit checkpoint` printed, the JSON of `audit export` or `audit verify`, or a whole bundle."""
    try:
        note = verify_file(path, public_key).checkpoint if is_bundle(path) else _printed(_text(path), "checkpoint")
        # Mail and editors change the space around lines. None is part of a checkpoint.
        lines = [line.strip() for line in note.splitlines() if line.strip()]
        text = "".join(f"{line}\n" for line in lines if not line.startswith("\u2014"))
        signatures = "".join(f"{line}\n" for line in lines if line.startswith("\u2014"))
        return notes.parse_checkpoint(notes.open_note(f"{text}\n{signatures}", public_key))
    except (ValueError, Tampered) as error:
        raise ValueError(f"{path} cannot serve as an earlier checkpoint. {error}") from None


def verify_against(path: Path, public_key: str, kept: Sequence[Path], visit: Visit | None = None) -> Verified:
    """As `verify_file`. Where an earlier bundle was kept, a rewritten history is traced to its first changed entry."""
    try:
        return verify_file(path, public_key, [read_checkpoint(each, public_key) for each in kept], visit)
    except Tampered as found:
        if found.kind == "rewritten":
            for earlier in filter(is_bundle, kept):
                for seq, ((number, now), (_, then)) in enumerate(zip(_hashes(path), _hashes(earlier), strict=False)):
                    if now != then:
                        message = f"the history was rewritten and signed again: entry {seq} differs from {earlier}."
                        raise Tampered("rewritten", message, line=number, first=seq) from None
        raise


def _hashes(path: Path) -> Iterator[tuple[int, str]]:
    with path.open("rb") as file:
        yield from ((number, fields["hash"]) for number, fields in objects(file) if fields and "hash" in fields)


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_KEPT_BYTES)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _printed(text: str, field: str) -> str:
    """What a command printed, with or without --json."""
    if not text.lstrip().startswith("{"):
        return text
    try:
        return str(unambiguous(text)[field])
    except (ValueError, KeyError):
        raise ValueError(f'That is not JSON with a field "{field}".') from None
