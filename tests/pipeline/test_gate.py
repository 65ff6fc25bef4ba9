"""A gate that dies or pauses at each point of its step. Here the test itself runs the gates of one partition."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.gates import Died, Partition, dying
from tests.support.stack import without
from tests.support.tenants import Tenant
from unremember.events import topics
from unremember.log.transactions import Deposed
from unremember.model.errors import Unavailable
from unremember.store.database import connect

POINTS = ["decided", "projected", "appended", "committed", "stored"]


@pytest.fixture(scope="module")
def partition(stack):
    tenant = Tenant(stack)
    with without(stack, "gate"):
        yield Partition(stack, tenant)


@pytest.mark.parametrize("point", POINTS)
def test_a_write_takes_effect_once_wherever_the_gate_dies(partition, point):
    first = partition.gate()
    id = partition.queue(first, f"Died once {point}")
    with pytest.raises(Died):
        partition.work(first, dying(point))

    partition.work(partition.gate())

    partition.assert_decided_once(id)


@pytest.mark.parametrize("point", ["projected", "appended"])
def test_an_interrupted_step_is_settled_once_although_its_successors_die_too(partition, point):
    first = partition.gate()
    id = partition.queue(first, f"Died again and again once {point}")
    with pytest.raises(Died):
        partition.work(first, dying(point))
    for _ in range(2):
        partition.die_while_settling()

    partition.work(partition.gate())
    partition.work(partition.gate())

    partition.assert_decided_once(id)


@pytest.mark.parametrize("point", POINTS[:-1])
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


def test_a_value_that_postgres_rejects_is_refused_alone_and_never_committed_to_kafka(partition):
    gate, poison = partition.gate(), f"Poison for {partition.tenant.name}"
    before, rejected, after = (partition.queue(gate, text) for text in ("Before it", poison, "After it"))
    with closing(connect(partition.settings)) as db:
        check = f"CASE WHEN content = '{poison}' THEN content::int > 0 ELSE true END"
        db.execute(f"ALTER TABLE bodies ADD CONSTRAINT poison CHECK ({check})")
        try:
            partition.work(gate)
            alone = partition.queue(gate, poison)
            partition.work(gate)
        finally:
            db.execute("ALTER TABLE bodies DROP CONSTRAINT poison")
    partition.gate()  # The aborted try is last in `records`, and must not pass for a step that Kafka has lost.

    partition.assert_decided_once(before)
    partition.assert_decided_once(after)
    assert [fact.reason for fact in partition.tenant.facts(topics.AUDIT) if fact.id == rejected] == ["unstorable"]
    assert {rejected, alone}.isdisjoint(fact.id for fact in partition.tenant.facts(topics.RECORDS))
