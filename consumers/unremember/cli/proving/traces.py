"""Looks for a word behind the gateway's back: in the topics, the tables and the files."""

import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from unremember.events import topics
from unremember.events.topics import Cleanup, Topic
from unremember.log.reader import Reader
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings
from unremember.store.database import connect, translated
from unremember.store.traces import tables_holding


class Stores:
    """Make it before the word is planted: it reads the topics only from where they ended then."""

    def __init__(self, settings: Settings, tenant: str) -> None:
        self._settings, self._tenant = settings, tenant
        own = topics.partition_of(tenant, settings.partitions)
        places = [(topic, own) for topic in topics.FIXED if topic is not topics.MEMORY]
        places += [(topics.MEMORY, partition) for partition in range(settings.partitions)]
        with Reader(settings) as reader:
            self._starts = {place: reader.bounds(*place)[1] for place in places}

    def watch(self, topic: Topic) -> None:
        """Also read a topic of one partition that has come to be since."""
        self._starts[topic, 0] = 0

    def holding(self, word: str) -> set[str]:
        """The tables, and the topics whose current state holds it."""
        with Reader(self._settings) as reader:
            found = {f"topic {place[0].name}" for place in self._starts if self._holds(reader, *place, word.encode())}
        with closing(connect(self._settings)) as db, translated():
            return found | {f"table {name}" for name in tables_holding(db, self._tenant, word)}

    def _holds(self, reader: Reader, topic: Topic, partition: int, word: bytes) -> bool:
        keys: set[object] = set()
        for batch in reader.read(topic, partition, self._starts[topic, partition]):
            for record in batch:
                key = record.key if topic.cleanup is Cleanup.COMPACTED else record.offset
                keys.discard(key)
                if word in record.value:
                    keys.add(key)
        return bool(keys)


def files_holding(folder: Path, word: str) -> list[Path]:
    """Relative to the folder. A file that cannot be read is an error, since it would pass for clean."""
    found = []
    for path in filter(Path.is_file, folder.rglob("*")):
        with suppress(FileNotFoundError), path.open("rb") as file:
            if _is_in(file, word.encode()):
                found.append(path.relative_to(folder))
    return found


def scrub(environment: Mapping[str, str]) -> None:
    """As an operator would. What it achieved is read from the receipts."""
    command = [sys.executable, "-m", "unremember.cli", "scrub"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise Unavailable("scrub", f"`unremember scrub` failed: {done.stderr.strip()}")


def _is_in(file: BinaryIO, word: bytes) -> bool:
    tail = b""
    while chunk := file.read(2**20):
        if word in tail + chunk:
            return True
        tail = chunk[-len(word) :]
    return False
