"""Looks at a partition's files on the broker's disk. A segment is named after its first offset."""

import mmap
import os
from contextlib import suppress
from pathlib import Path

from unremember.events.topics import Topic
from unremember.log.connection import topic_name
from unremember.model.settings import Settings


class Segments:
    def __init__(self, settings: Settings, topic: Topic, partition: int) -> None:
        folder = settings.kafka_files
        self._folder = folder and folder / f"{topic_name(settings, topic)}-{partition}"

    @property
    def readable(self) -> bool:
        with suppress(OSError):
            return bool(files := self._files()) and all(os.access(path, os.R_OK) for _, path in files[-1:])
        return False

    def begin_at(self, offset: int) -> bool:
        """Whether no file holds a record below this offset."""
        return bool(files := self._files()) and files[0][0] >= offset

    def lack(self, token: bytes, offset: int) -> bool:
        """Whether the record that held this token is out of the files, and no replaced segment before it lingers."""
        earlier = [path for first, path in self._files() if first <= offset]
        if any(path.suffix != ".log" for path in earlier):
            return False
        try:
            return not any(_holds(path, token) for path in earlier[-1:])
        except FileNotFoundError:
            return False

    def _files(self) -> list[tuple[int, Path]]:
        """Also those that are being cleaned, swapped or deleted, whose names go on after `.log`."""
        paths = self._folder.iterdir() if self._folder else ()
        return sorted((int(path.name[:20]), path) for path in paths if path.name[20:24] == ".log")


def _holds(path: Path, token: bytes) -> bool:
    with path.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return False
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(token) >= 0
