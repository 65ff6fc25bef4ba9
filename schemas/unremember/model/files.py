"""Files that may hold people's text or a secret."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import IO, Any


@contextmanager
def private_file(path: Path, encoding: str | None = "utf-8") -> Iterator[IO[Any]]:
    """A file that only its owner can read; with no encoding, of bytes. An earlier one stays until this one is whole."""
    mode, newline = ("w", "") if encoding else ("wb", None)
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with path.open(mode, encoding=encoding, newline=newline) as stream:
            yield stream
        return
    path = path.resolve()
    try:
        descriptor, partial = mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        raise ValueError(f"Cannot write {path} ({error.strerror}). Name another place.") from None
    try:
        with open(descriptor, mode, encoding=encoding, newline=newline) as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)
