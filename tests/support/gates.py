"""Lets a test run the gate of one partition itself, and interrupt its step."""

from contextlib import suppress

import pytest

from tests.support.waiting import eventually
from unremember.client import Pending
from unremember.engine.gate import Gate
from unremember.events import topics
from unremember.events.governance import Cursor
from unremember.log.follower import read_deployment
from unremember.log.reader import Reader
from unremember.log.transactions import Transactions
from unremember.model.keyring import Keyring


class Died(BaseException):
    pass


def dying(point):
    def at(reached):
        if reached == point:
            raise Died

    return at


class Interrupted:
    """Stands between a gate and its real producer, and calls `at(point)` on the way."""

    def __init__(self, producer, at):
        self._producer, self._at = producer, at

    def __getattr__(self, name):
        return getattr(self._producer, name)

    def begin_transaction(self):
        self._at("decided")
        self._producer.begin_transaction()

    def produce(self, topic, value, key, *arguments, **options):
        if f"/{Cursor.kind}/" in str(key):
            self._flush("projected")
        self._producer.produce(topic, value, key, *arguments, **options)

    def commit_transaction(self, timeout):
        self._flush("appended")
        self._producer.commit_transaction(timeout)
        self._at("committed")

    def _flush(self, point):
        with suppress(SystemError):  # What flush raises once fenced, as the commit then says properly.
            self._producer.flush(60)
        self._at(point)


class Partition:
    def __init__(self, stack, tenant):
        self.settings, self.tenant, self.memory = stack.settings("gate"), tenant, tenant.admin
        self.number = topics.partition_of(tenant.name, self.settings.partitions)

    def gate(self):
        return Gate(self.settings, Keyring.load(self.settings.keyring), read_deployment(self.settings), self.number)

    def waiting(self, gate):
        with Reader(self.settings) as reader:
            return [each for batch in reader.read(topics.COMMANDS, self.number, gate.position) for each in batch]

    def queue(self, gate, text):
        with pytest.raises(Pending) as pending:
            self.memory.remember(text, type="provenance_log", timeout=0)
        eventually(lambda: any(text.encode() in record.value for record in self.waiting(gate)))
        return pending.value.id

    def work(self, gate, at=lambda _: None):
        gate._log._producer = Interrupted(gate._log._producer, at)
        if records := self.waiting(gate):
            gate.handle(records)
        at("stored")

    def abort(self):
        """Fence the gate, which aborts its transaction, and take no step."""
        Transactions(self.settings, self.number)

    def die_while_settling(self):
        log = Transactions(self.settings, self.number)
        log._producer = Interrupted(log._producer, dying("appended"))
        with pytest.raises(Died):
            log.settle()

    def assert_decided_once(self, id):
        assert self.memory.get(id) is not None
        entries = [fact for fact in self.tenant.facts(topics.AUDIT) if fact.kind == "audit"]
        assert [entry.action for entry in entries if entry.memory_id == id] == ["remember"]
        assert [entry.seq for entry in entries] == list(range(len(entries)))
