"""Those who skip the gateway: the producer of writes, and the reader of shared state."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.commands import run_json
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.adapters.shared_state import SharedStateReader
from unremember.client import Misconfigured, Pending, Unavailable
from unremember.client.producer import Producer
from unremember.events import topics
from unremember.log.tail import Tail
from unremember.model.settings import Settings


@pytest.fixture(scope="module")
def tenant(stack):
    return Tenant(stack)


@pytest.fixture(scope="module")
def login(tenant):
    return run_json(tenant.environment(), "kafka-user", "create", "--tenant", tenant.name)


def test_a_direct_write_takes_effect_once_and_its_outcome_can_be_learned(tenant, memory, login):
    agent = tenant.client()
    with Producer(agent.token.text, **login) as producer:
        good = {"content": "Likes tea", "subject": "ana", "idempotency_key": "w1"}
        bad = {"content": "my password is hunter22x", "subject": "ana", "idempotency_key": "w2"}
        *_, position = producer.remember_many([good, good, bad])
        with pytest.raises(ValueError, match="content"):
            producer.remember("")

    refused, accepted = (agent.outcome(key, subject="ana") for key in ("w2", "w1"))

    assert (refused.state, refused.reason) == ("refused", "secret")
    assert refused.position.endswith(f":{position.partition}:{position.offset}")
    assert [each.id for each in memory.list(subject="ana")] == [accepted.id]
    with pytest.raises(Pending):
        memory.outcome("w1", subject="ana", timeout=0)


def test_a_tenants_kafka_user_reads_no_other_topic(stack, login):
    other = Tenant(stack)
    other.admin.state.put("plan", "theirs")

    for topic in (topics.shared(other.name), topics.RECORDS, topics.AUDIT):
        with pytest.raises(Misconfigured, match="hidden"):
            Tail(Settings(**login), topic, print)


def test_the_reader_catches_up_before_it_serves_and_drops_what_is_purged(memory, login):
    for step in range(3):
        memory.state.put("plan", {"step": step})
    memory.state.put("plan", "other purpose", purpose="billing")
    reader = SharedStateReader(memory, "planner-1", **login)
    with pytest.raises(Unavailable):
        reader.get("plan")

    with reader:
        value = reader.get("plan")
        assert (value.content, value.revision) == ({"step": 2}, 3)
        receipt = memory.forget(value.id)
        eventually(
            lambda: any("planner-1" in at.name and at.state == "done" for at in memory.receipt(receipt.id).locations)
        )
        assert reader.get("plan") is None
        memory.state.put("plan", "new")
        assert eventually(lambda: reader.get("plan")).content == "new"
    assert memory.copies() == []


def test_the_reader_honours_a_deadline_by_its_own_clock(memory, login):
    with SharedStateReader(memory, "planner-2", **login) as reader:
        memory.state.put("first", "Its topic is there, and the reader follows it")
        eventually(lambda: reader.get("first"))
        # The end of its validity comes with no event: only the header tells of it.
        memory.state.put("lease", "mine", valid_to=datetime.now(UTC) + timedelta(seconds=4))
        value = eventually(lambda: reader.get("lease"))

        eventually(lambda: reader.get("lease") is None)

    assert datetime.now(UTC) >= value.expires_at
