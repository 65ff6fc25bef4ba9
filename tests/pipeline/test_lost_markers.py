"""Kafka can fail to write a transaction's marker to some topics. Here the markers are cut out of the broker's files."""

from contextlib import closing
from functools import partial

import pytest

from tests.support.gates import Died, Partition, dying
from tests.support.stack import started, without
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Pending
from unremember.engine.founding import announce
from unremember.events import topics
from unremember.events.facts import Body, Removed, SharedValue, State
from unremember.local.stack import LocalStack
from unremember.log.appender import Appender
from unremember.log.follower import read_deployment
from unremember.log.hanging import place_of
from unremember.log.offsets import Offsets
from unremember.store import layout
from unremember.store.database import connect


def lose_marker(partition, *lost, last=1):
    """Cut out the last marker of each topic, or the last few."""
    for topic, number in (place_of(topic, partition.number) for topic in lost):
        folder = partition.settings.kafka_files / f"{topic.name}-{number}"
        segment = max(folder.glob("*.log"))
        data, batches = segment.read_bytes(), []
        while data:
            length = 12 + int.from_bytes(data[8:12])
            batches, data = [*batches, data[:length]], data[length:]
        markers = [batch for batch in batches if batch[22] & 32][-last:]
        assert markers[-1] == batches[-1]
        segment.write_bytes(b"".join(batch for batch in batches if batch not in markers))
        for derived in (*folder.glob("*.snapshot"), *folder.glob("*index")):
            derived.unlink()
    (partition.settings.kafka_files / ".kafka_cleanshutdown").unlink(missing_ok=True)


def die_in_the_next_step(partition, gate):
    with pytest.raises(Died):
        partition.work(gate, dying("projected"))
    partition.abort()


def forget(partition, gate, id):
    with pytest.raises(Pending):
        partition.memory.forget(id, timeout=0)
    partition.work(gate)


@pytest.mark.timeout(300)
def test_a_step_whose_markers_were_lost_is_kept_whole_or_dropped_whole(tmp_path):
    with started(LocalStack(tmp_path), env={"UNREMEMBER_PARTITIONS": "8"}) as stack:
        each = {}
        while len(each) < 8:
            partition = Partition(stack, Tenant(stack))
            each[partition.number] = partition
        killed = each[topics.partition_of(topics.SYSTEM_TENANT, len(each))]
        *others, aborted = (one for one in each.values() if one is not killed)
        running, no_cursor, unmarked, killed_unmarked, killed_settling, mixed = others
        forgetting = [killed, *others]
        doomed = {partition: partition.memory.state.put("plan", "To be forgotten").id for partition in each.values()}
        shared = {partition: topics.shared(partition.tenant.name) for partition in each.values()}
        places = [place_of(topic, one.number) for one in each.values() for topic in (*topics.PROJECTED, shared[one])]
        written = (topics.RECORDS, topics.REVOCATIONS, topics.GOVERNANCE, topics.AUDIT)

        with without(stack, "gate", "janitor"):
            gates = {partition: partition.gate() for partition in each.values()}
            for partition in forgetting:
                forget(partition, gates[partition], doomed[partition])
            retried = {
                partition: partition.queue(gates[partition], "Decided twice, and stored once")
                for partition in (aborted, killed, killed_unmarked, mixed)
            }
            die_in_the_next_step(aborted, gates[aborted])
            die_in_the_next_step(mixed, gates[mixed])
            offsets = Offsets(stack.settings())
            eventually(lambda: not offsets.unreadable(places))

            with without(stack, "gateway", "kafka"):
                lose_marker(running, topics.REVOCATIONS)
                lose_marker(no_cursor, topics.GOVERNANCE)
                lose_marker(killed, topics.AUDIT, topics.RECORDS)
                for partition in (unmarked, killed_unmarked, killed_settling):
                    lose_marker(partition, *written, shared[partition])
                lose_marker(aborted, topics.AUDIT)
                lose_marker(mixed, topics.RECORDS, last=2)
            offsets = Offsets(stack.settings())
            assert len(offsets.unreadable(places)) == 21

            eventually(lambda: gates[running].idle() or len(offsets.unreadable(places)) == 20)
            for partition in (killed, killed_unmarked):
                gates[partition]._log.settle_after_outage = lambda: None  # The outage came after it had looked.
                die_in_the_next_step(partition, gates[partition])
            killed_settling.die_while_settling()
            with Appender(stack.settings()) as appender:
                announce(appender, read_deployment(stack.settings()))  # As a change of embedder does.
            with closing(connect(stack.settings())) as db:
                layout.drop(db)  # What is served next comes from Kafka alone.

        assert offsets.unreadable([(topic, 0) for topic in shared.values()]) == {}
        for partition, id in retried.items():
            eventually(partial(partition.memory.get, id))
            partition.assert_decided_once(id)
        for partition in forgetting:
            facts = {topic: partition.tenant.facts(topic) for topic in (topics.REVOCATIONS, topics.RECORDS)}
            assert partition.memory.get(doomed[partition]) is None
            assert [page.memories for page in facts[topics.REVOCATIONS]] == [[doomed[partition]]]
            assert [each.of for each in facts[topics.RECORDS] if isinstance(each, Removed)] == [Body.kind, State.kind]
            assert [entry.action for entry in partition.tenant.audit()].count("forget") == 1
            assert [type(each) for each in partition.tenant.facts(shared[partition])] == [SharedValue, Removed]
        assert aborted.memory.get(doomed[aborted]) is not None
