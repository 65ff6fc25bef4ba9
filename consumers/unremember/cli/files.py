"""Files that commands write, and that may hold people's text."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import TextIO


@contextmanager
def private_file(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """A file that only its owner can read. It appears once it is whole, so a failure leaves no part of one."""
    if path.exists() and not stat.S_ISREG(path.stat().st_mode):  # A pipe or a device is written to, never replaced.
        with path.open("w", encoding=encoding, newline="") as stream:
            yield stream
        return
    path = path.resolve()
    try:
        descriptor, partial = mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        raise ValueError(f"Cannot write {path} ({error.strerror}). Name another place.") from None
    try:
        with open(descriptor, "w", encoding=encoding, newline="") as file:
            yield file
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)
