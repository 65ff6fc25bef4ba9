"""The gate of one partition: the only writer of its tenants' topics and tables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from unremember.engine import deciding
from unremember.engine.catching_up import catch_up, words_of
from unremember.engine.receipts import set_back_since
from unremember.engine.step import Step
from unremember.events import topics
from unremember.events.commands import Command, Note
from unremember.events.governance import Deployment
from unremember.log import envelopes
from unremember.log.reader import Incoming
from unremember.log.transactions import Deposed, Transactions
from unremember.model import clock
from unremember.model.keyring import Keyring
from unremember.model.reasons import Reason
from unremember.model.settings import Settings
from unremember.store import progress
from unremember.store.database import Unstorable, connect, translated
from unremember.store.projection import Projection


class Gate:
    def __init__(self, settings: Settings, keyring: Keyring, deployment: Deployment, partition: int) -> None:
        """Take the partition over: fence the previous gate, and bring Postgres up to the end of the topics."""
        self._settings, self._keyring, self._deployment, self._partition = settings, keyring, deployment, partition
        self._db = connect(settings, progress.gate_name(partition))
        self._log = Transactions(settings, partition)
        self._log.settle()
        with translated():
            # Kafka is the truth. If Postgres loses its last commits, gateways notice and the next gate catches up.
            self._db.execute("SET synchronous_commit = off")
            progress.evict_other_gates(self._db)
            self._projected, self._cursor = catch_up(settings, self._db, deployment, partition)
            self._projection = Projection(self._db, words_of)
        with self._step(self._cursor.next_offset) as step:
            self._projection.caught_up(partition)
            # Whatever an interrupted step or an older copy of the database held is in its files now.
            if self._cursor.step:
                self._projection.litter(everywhere=True)
            if self._projected.step:
                set_back_since(step, self._projected.time, partition)

    @property
    def position(self) -> int:
        """The offset of the first command that is not decided."""
        return self._cursor.next_offset

    def handle(self, records: Sequence[Incoming]) -> None:
        """Decide a batch once. On return it is durable in Kafka and visible in Postgres."""
        self._log.settle_after_outage()
        commands = [self._open(record) for record in records if not envelopes.is_padding(record)]
        attempt = partial(self._decide, commands, records[-1].offset + 1)
        try:
            attempt(deciding.together)
        except Unstorable:
            self._projection.litter(everywhere=True)
            attempt(deciding.singly)

    def idle(self) -> None:
        """Notice a database that was dropped or replaced, also while there is nothing to decide."""
        self._log.settle_after_outage()
        with translated():
            self._check(lock=False)

    def close(self) -> None:
        self._db.close()

    def _decide(self, commands: list[Command], next_offset: int, how: Callable[[Step, list[Command]], None]) -> None:
        with self._step(next_offset) as step:
            how(step, commands)

    @contextmanager
    def _step(self, next_offset: int) -> Iterator[Step]:
        with translated(), self._db.transaction():
            self._check(lock=True)
            now = max(clock.now(), self._cursor.time + 1)
            step = Step(self._db, self._projection, self._keyring, self._deployment, now)
            yield step
            cursor = replace(self._cursor, step=self._cursor.step + 1, next_offset=next_offset, time=step.now)
            offsets = self._projected.offsets | self._log.commit(step.finish(cursor), cursor.time, step.store)
            projected = progress.Projected(self._partition, True, cursor.step, cursor.time, offsets)
            progress.write(self._db, projected, step.answered)
        self._cursor, self._projected = cursor, projected

    def _check(self, *, lock: bool) -> None:
        if progress.read(self._db, self._partition, lock=lock) != self._projected:
            raise Deposed("Postgres is not where this gate left it")

    def _open(self, record: Incoming) -> Command:
        command = envelopes.open_command(record, self._keyring)
        if command is None or topics.partition_of(command.tenant, self._settings.partitions) != self._partition:
            return Note(tenant=topics.unknown_tenant(self._partition), action="command", reason=Reason.UNSIGNED.value)
        return command
