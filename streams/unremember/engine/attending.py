"""The gates, run by an operator's command while the deployment's own are stopped."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager

from unremember.engine.gate import Gate
from unremember.engine.step import Step
from unremember.events import topics
from unremember.events.governance import Deployment
from unremember.log.reader import Reader
from unremember.model.errors import Misconfigured
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.store import layout
from unremember.store.database import Database, connect, translated

_BATCH = 100


class AttendedGate(Gate):
    def step(self) -> AbstractContextManager[Step]:
        """A step that decides no command. Like any other, it reaches both Kafka and Postgres or neither."""
        return self._step(self.position)

    def drain(self) -> None:
        """Decide the commands that are waiting."""
        with Reader(self._settings) as reader:
            for records in reader.read(topics.COMMANDS, self._partition, self.position):
                for start in range(0, len(records), _BATCH):
                    self.handle(records[start : start + _BATCH])


@contextmanager
def attending(settings: Settings, keyring: Keyring, deployment: Deployment) -> Iterator[list[AttendedGate]]:
    """A gate for each partition, caught up."""
    with ExitStack() as stack:
        partitions = range(deployment.partitions)
        yield [stack.enter_context(closing(AttendedGate(settings, keyring, deployment, each))) for each in partitions]


def require_stopped(settings: Settings) -> None:
    """Running processes would go on with the deployment as they read it when they started."""
    with closing(connect(settings)) as db, translated():
        if not has_stopped(db):
            raise Misconfigured(
                "Unremember is running against this database. Nothing was changed. Stop every `worker` and `serve`, "
                "run this again, and then start them."
            )


def has_stopped(db: Database) -> bool:
    deadline = time.monotonic() + 2  # A connection outlives its process for a moment.
    while layout.processes_connected(db):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
