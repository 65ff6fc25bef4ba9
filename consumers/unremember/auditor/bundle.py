"""Writes a bundle: a header, the entries with each checkpoint right after the last one that it covers, and a seal."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.json import encode

from unremember.auditor.leaves import Fields, readable, time_text
from unremember.events import codec
from unremember.events.audit import Checkpoint
from unremember.model import clock, notes
from unremember.model.files import private_file

TITLE = "unremember audit bundle"
FORMAT = 1

Record = tuple[int, bytes]  # An offset in the topic, and a value.

_SEAL = re.compile(
    rf"{TITLE}\n(?P<origin>.+)\nentries (?P<entries>\d+)\nroot (?P<root>.+)\ncheckpoints (?P<checkpoints>\d+)\n"
    r"exported (?P<exported>.+)\ncurrent (?P<current>yes|no)\nunsigned (?P<unsigned>\d+)\n"
)


class Seal(NamedTuple):
    """What the exporter signs, so that a download which broke off is not taken for a shorter history."""

    origin: str
    entries: int
    root: str
    checkpoints: int
    exported: str
    current: bool  # The last checkpoint covers the entry of this export, and so every call that returned before it.
    unsigned: int  # Entries that were on the topic after the last checkpoint, and are left out.

    def text(self) -> str:
        return (
            f"{TITLE}\n{self.origin}\nentries {self.entries}\nroot {self.root}\ncheckpoints {self.checkpoints}\n"
            f"exported {self.exported}\ncurrent {'yes' if self.current else 'no'}\nunsigned {self.unsigned}\n"
        )

    @classmethod
    def parse(cls, text: str) -> "Seal":
        if (found := _SEAL.fullmatch(text)) is None:
            raise ValueError("That is not a seal.")
        entries, checkpoints, unsigned = (int(found[name]) for name in ("entries", "checkpoints", "unsigned"))
        current = found["current"] == "yes"
        return cls(found["origin"], entries, found["root"], checkpoints, found["exported"], current, unsigned)


def header(origin: str) -> Fields:
    return {"bundle": TITLE, "format": FORMAT, "origin": origin}


def lines(
    origin: str, entries: Iterable[Record], checkpoints: Iterable[Record], key: Ed25519PrivateKey, *, current: bool
) -> Iterator[bytes]:
    """The bundle, in constant memory. It shows what the topic holds, sound or not: judging is the verifier's job."""
    yield _line(header(origin))
    rest, layout, written, signed, root = iter(entries), None, 0, 0, "-"
    waiting = next(rest, None)
    for offset, value in checkpoints:
        try:
            checkpoint = codec.decode(value, Checkpoint)
            root = checkpoint.note.split("\n")[2] or "-"
        except (codec.Undecodable, IndexError):
            yield _line({"damaged_offset": offset})
            continue
        while waiting is not None and written < checkpoint.size and waiting[0] < offset:
            try:
                its_layout, fields = readable(waiting[1])
                if its_layout is not layout:
                    layout = its_layout
                    yield _line(layout.line())
            except codec.Undecodable:
                fields = {"damaged_offset": waiting[0]}
            yield _line(fields)
            written, waiting = written + 1, next(rest, None)
        signed += 1
        yield _line({"checkpoint": checkpoint.note})
    unsigned = (waiting is not None) + sum(1 for _ in rest)
    seal = Seal(origin, written, root, signed, str(time_text(clock.now())), current, unsigned)
    yield _line({"seal": notes.sign_note(seal.text(), notes.KEY_NAME, key)})


def save(parts: Iterable[bytes], path: Path) -> None:
    if path.exists() and not path.is_file():  # It is read again, to verify it.
        raise ValueError(f"{path} cannot be written: give the name of a file.")
    with private_file(path, None) as file:
        file.writelines(parts)


def _line(fields: Fields) -> bytes:
    return encode(fields) + b"\n"
