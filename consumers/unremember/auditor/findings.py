"""What verifying finds."""

from dataclasses import dataclass
from typing import Literal

from unremember.model.errors import UnrememberError

Kind = Literal[
    "edited",
    "dropped",
    "reordered",
    "inserted",
    "altered",
    "damaged",
    "signature",
    "cut_short",
    "rewritten",
    "selection",
]


class Tampered(UnrememberError):
    """The file is not what was signed. `first` and `last` bound the entries concerned, and `line` is in the file."""

    def __init__(
        self, kind: Kind, message: str, *, line: int | None = None, first: int | None = None, last: int | None = None
    ) -> None:
        self.kind, self.line, self.first, self.last = kind, line, first, first if last is None else last
        super().__init__(message if line is None else f"Line {line}: {message}")


@dataclass(frozen=True)
class Verified:
    origin: str
    tenant: str
    entries: int
    checkpoints: int
    first_at: str
    last_at: str
    exported_at: str
    current: bool  # False: the gate did not answer the exporter, so the bundle ends at an older checkpoint.
    unsigned: int  # Entries after that checkpoint, which are left out.
    extends: tuple[int, ...]  # The sizes of the earlier checkpoints that it was checked against.
    checkpoint: str  # The last one, to keep.


def span(first: int, last: int) -> str:
    return f"entry {first}" if first >= last else f"entries {first} to {last}"
