"""A vault's bytes in a folder."""

import os
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from unremember.model.errors import Misconfigured, Unavailable

# Writes start here, inside their top-level folder, so that finding leftovers never takes a walk of the whole vault.
_PARTIAL = ".partial"
_ABANDONED_AFTER_SECONDS = 3600


class DiskStorage:
    def __init__(self, root: Path) -> None:
        self._root = root
        with self._translated():
            _make_folder(root)

    def write(self, path: str, data: bytes) -> None:
        target = self._root / path
        staging = self._root / path.partition("/")[0] / _PARTIAL
        with self._reachable():
            _make_folder(staging)
            _make_folder(target.parent)
            descriptor, partial = tempfile.mkstemp(dir=staging, prefix=_tag(path) + ".")
            try:
                with open(descriptor, "wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(descriptor)
                os.replace(partial, target)
            except BaseException:
                Path(partial).unlink(missing_ok=True)
                raise
            _sync(target.parent)

    def read(self, path: str) -> bytes | None:
        with self._reachable():
            try:
                return (self._root / path).read_bytes()
            except FileNotFoundError:
                return None

    def paths(self, prefix: str) -> list[str]:
        with self._reachable():
            return list(self._walk(prefix.rpartition("/")[0], prefix))

    def remove(self, folder: str, paths: Collection[str]) -> None:
        with self._reachable():
            # Leftovers go first: a write under way then either fails or has finished, and is removed next.
            doomed = [*self._leftovers(folder, paths), *(self._root / path for path in paths)]
            for file in doomed:
                file.unlink(missing_ok=True)
            for parent in {file.parent for file in doomed}:
                with suppress(FileNotFoundError):
                    _sync(parent)

    def folders(self) -> set[str]:
        with self._reachable():
            return {entry.name for entry in _entries(self._root) if entry.is_dir()}

    def _walk(self, folder: str, prefix: str) -> Iterator[str]:
        # Not os.walk or glob, which take a folder that they cannot read for an empty one.
        for entry in _entries(self._root / folder):
            path = f"{folder}/{entry.name}"
            if path.startswith(prefix):
                yield from self._walk(path, prefix) if entry.is_dir() else (path,)

    def _leftovers(self, folder: str, paths: Collection[str]) -> Iterator[Path]:
        """Unfinished writes of these paths, and old ones of any path, whose name nobody may remember."""
        entries = _entries(self._root / folder / _PARTIAL)
        tags = {_tag(path) for path in paths} if entries else set()
        long_ago = time.time() - _ABANDONED_AFTER_SECONDS
        for entry in entries:
            with suppress(FileNotFoundError):
                if entry.name.partition(".")[0] in tags or entry.stat().st_mtime < long_ago:
                    yield Path(entry.path)

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        with self._translated():
            # A vault that has gone away must not pass for an empty one, in which every deletion succeeds.
            self._root.stat()
            yield

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (PermissionError, FileExistsError, NotADirectoryError, IsADirectoryError) as error:
            raise Misconfigured(
                f"Cannot use the vault {self._root} ({error.strerror}). "
                "Set UNREMEMBER_VAULT to a folder that this user can read and write."
            ) from None
        except OSError as error:
            raise Unavailable(
                "vault", f"The vault {self._root} failed ({error.strerror}). Check its disk, then try again."
            ) from None


def _tag(path: str) -> str:
    return sha256(path.encode()).hexdigest()


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except FileNotFoundError:
        return []


def _make_folder(folder: Path) -> None:
    """Unlike mkdir(parents=True), this makes each new level private and durable."""
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
