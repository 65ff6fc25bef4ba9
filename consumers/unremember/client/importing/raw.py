"""A row as a file holds it, and the lines that it is read from."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from unremember.model import limits

LONGEST = limits.REQUEST_BYTES


class Raw(NamedTuple):
    line: int  # Where it starts.
    data: Any
    fault: str | None = None  # Why it cannot be read. Then `data` is its text.


def pieces(file: TextIO) -> Iterator[tuple[int, str]]:
    """Numbered lines. One that is longer than a request may be comes in several pieces."""
    line = 1
    while piece := file.readline(LONGEST):
        yield line, piece
        line += piece[-1] in "\r\n"
