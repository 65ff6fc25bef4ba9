"""A gate that dies or pauses at each point of its step. Here the test itself runs the gates of one partition."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.stack import without
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Pending
from unremember.engine.gate import Gate
from unremember.events import topics
from unremember.log.follower import read_deployment
from unremember.log.reader import Reader
from unremember.log.transactions import Deposed
from unremember.model.errors import Unavailable
from unremember.model.keyring import Keyring

POINTS = ["projected", "appended", "committed", "stored"]


class Died(BaseException):
    pass


class Interrupted:
    """Stands between a gate and its real producer, and calls `at(point)` on the way."""

    def __init__(self, producer, at):
        self._producer, self._at = producer, at

    def __getattr__(self, name):
        return getattr(self._producer, name)

    def begin_transaction(self):
        self._at("projected")
        self._producer.begin_transaction()

    def commit_transaction(self, timeout):
        with suppress(SystemError):  # What flush raises once fenced, as the commit then says properly.
            self._producer.flush(timeout)
        self._at("appended")
        self._producer.commit_transaction(timeout)
        self._at("committed")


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

    def assert_decided_once(self, id):
        assert self.memory.get(id) is not None
        entries = [fact for fact in self.tenant.facts(topics.AUDIT) if fact.kind == "audit"]
        assert [entry.action for entry in entries if entry.memory_id == id] == ["remember"]
        assert [entry.seq for entry in entries] == list(range(len(entries)))


@pytest.fixture(scope="module")
def partition(stack):
    tenant = Tenant(stack)
    with without(stack, "gate"):
        yield Partition(stack, tenant)


@pytest.mark.parametrize("point", POINTS)
def test_a_write_takes_effect_once_wherever_the_gate_dies(partition, point):
    def die(at):
        if at == point:
            raise Died

    first = partition.gate()
    id = partition.queue(first, f"Died once {point}")
    with pytest.raises(Died):
        partition.work(first, die)

    partition.work(partition.gate())

    partition.assert_decided_once(id)


@pytest.mark.parametrize("point", POINTS[:3])
def test_a_paused_gate_that_resumes_changes_nothing(partition, point):
    paused, resume = threading.Event(), threading.Event()

    def pause(at):
        if at == point:
            paused.set()
            resume.wait(60)

    first = partition.gate()
    id = partition.queue(first, f"Paused once {point}")
    with ThreadPoolExecutor(1) as thread:
        old = thread.submit(partition.work, first, pause)
        assert paused.wait(30)
        try:
            partition.work(partition.gate())
        finally:
            resume.set()
        assert isinstance(old.exception(), Deposed | Unavailable)

    partition.assert_decided_once(id)
