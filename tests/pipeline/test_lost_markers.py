"""Kafka can fail to write a transaction's marker to some topics. Here the markers are cut out of the broker's files."""

from contextlib import closing

import pytest

from tests.support.gates import Died, Partition
from tests.support.stack import started, without
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Pending
from unremember.events import topics
from unremember.local.stack import LocalStack
from unremember.log.hanging import place_of
from unremember.log.offsets import Offsets
from unremember.store import layout
from unremember.store.database import connect


def lose_marker(partition, *lost):
    for topic, number in (place_of(topic, partition.number) for topic in lost):
        folder = partition.settings.kafka_files / f"{topic.name}-{number}"
        segment = max(folder.glob("*.log"))
        data, start = segment.read_bytes(), 0
        while (end := start + 12 + int.from_bytes(data[start + 8 : start + 12])) < len(data):
            start = end
        assert data[start + 22] & 32, "the last batch is no marker"
        segment.write_bytes(data[:start])
        for derived in (*folder.glob("*.snapshot"), *folder.glob("*index")):
            derived.unlink()
    (partition.settings.kafka_files / ".kafka_cleanshutdown").unlink(missing_ok=True)


def forget(partition, gate, id):
    with pytest.raises(Pending):
        partition.memory.forget(id, timeout=0)
    partition.work(gate)


def die_before_the_commit(point):
    if point == "appended":
        raise Died


@pytest.mark.timeout(300)
def test_a_step_whose_markers_were_lost_is_kept_whole_or_dropped_whole(tmp_path):
    with started(LocalStack(tmp_path)) as stack:
        each = {}
        while len(each) < 4:
            partition = Partition(stack, Tenant(stack))
            each[partition.number] = partition
        running, no_cursor, unmarked, aborted = each.values()
        doomed = {partition: partition.memory.state.put("plan", "To be forgotten").id for partition in each.values()}
        shared = topics.shared(unmarked.tenant.name)
        places = [place_of(topic, number) for topic in (*topics.PROJECTED, shared) for number in each]

        with without(stack, "gate", "janitor"):
            survivor = running.gate()
            forget(running, survivor, doomed[running])
            for partition in (no_cursor, unmarked):
                forget(partition, partition.gate(), doomed[partition])
            first = aborted.gate()
            retried = aborted.queue(first, "Decided twice, and stored once")
            with pytest.raises(Died):
                aborted.work(first, die_before_the_commit)
            aborted.abort()
            offsets = Offsets(stack.settings())
            eventually(lambda: not offsets.unreadable([*set(places)]))

            with without(stack, "gateway", "kafka"):
                lose_marker(running, topics.REVOCATIONS)
                lose_marker(no_cursor, topics.GOVERNANCE)
                lose_marker(unmarked, topics.RECORDS, topics.REVOCATIONS, topics.GOVERNANCE, topics.AUDIT, shared)
                lose_marker(aborted, topics.AUDIT, topics.GOVERNANCE)
            offsets = Offsets(stack.settings())
            assert len(offsets.unreadable([*set(places)])) == 9

            eventually(lambda: survivor.idle() or len(offsets.unreadable([*set(places)])) == 8)
            with closing(connect(stack.settings())) as db:
                layout.drop(db)  # What is served next comes from Kafka alone.

        assert offsets.unreadable([(shared, 0)]) == {}
        for partition in (running, no_cursor, unmarked):
            assert partition.memory.get(doomed[partition]) is None
            assert [page.memories for page in partition.tenant.facts(topics.REVOCATIONS)] == [[doomed[partition]]]
            assert [entry.action for entry in partition.tenant.audit()].count("forget") == 1
        assert aborted.memory.get(doomed[aborted]) is not None
        eventually(lambda: aborted.memory.get(retried))
        aborted.assert_decided_once(retried)
