"""Back-pressure, rate limits, fairness and shutdown."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.gateways import another_gateway, metric, paused, post, status_of
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Pending, Refused
from unremember.events import topics
from unremember.gateway.traffic import RateLimit
from unremember.log.offsets import Offsets
from unremember.model.errors import Unavailable


def notes(count, **fields):
    return [{"content": f"Note {number}", **fields} for number in range(count)]


@given(st.floats(0.1, 50), st.lists(st.floats(0, 0.5), max_size=200))
def test_a_rate_limit_is_never_exceeded_and_its_hint_is_true(rate, pauses):
    limit, now = RateLimit(rate), 0.0
    for passed, pause in enumerate(pauses, 1):
        now += pause
        if wait := limit.take("key", now):
            now += wait + 1e-6
            assert limit.take("key", now) == 0
        assert passed <= rate * now + max(2 * rate, 1) + 1e-3


def test_one_credential_is_rate_limited_and_another_is_not(stack, tenant, tmp_path):
    other = tenant.client(role="agent")

    with another_gateway(stack, tmp_path, rate_limit=0.001) as slow:
        first, refused, another = (post(slow.url, each, "get", {"id": "none"}) for each in (*[tenant.admin] * 2, other))

    assert (first.status, refused.status, another.status) == (200, 429, 200)
    assert refused.json()["reason"] == "rate_limited"
    assert 900 < int(refused.headers["Retry-After"]) <= 1000


@pytest.fixture
def tight(stack, tmp_path):
    with another_gateway(stack, tmp_path, backlog_limit=30) as gateway:
        yield gateway


def test_a_backlog_refuses_writes_with_a_hint_and_still_takes_reads_and_erasures(stack, tight, tenant):
    memory = tight.client(tenant.admin)
    tenant.admin.remember("Prefers email", subject="ana")
    with paused(stack, "tagger"):
        queued = tenant.admin.remember_many(notes(40, subject="ben"), timeout=0)
        eventually(lambda: (metric(tight.url, "unremember_queue_records", queue="memory") or 0) >= 40)
        eventually(lambda: metric(tight.url, "unremember_refusing_writes"))

        with pytest.raises(Unavailable, match="Too many writes are waiting") as refused:
            memory.remember("One too many", subject="cat")
        assert refused.value.retry_after == 5
        assert eventually(lambda: metric(tight.url, "unremember_queue_age_seconds", queue="memory"))
        assert memory.recall("email", subject="ana")
        assert memory.erase("ana").count == 1
        assert status_of(f"{tight.url}/readyz") == 200

    eventually(lambda: not metric(tight.url, "unremember_refusing_writes"))
    eventually(lambda: len(list(tenant.admin.list(subject="ben"))) == 40)
    assert all(isinstance(each, Pending) for each in queued)
    assert list(memory.list(subject="cat")) == []
    assert memory.remember("Room again", subject="cat")


def test_a_filling_disk_refuses_writes_and_still_takes_erasures(stack, memory, tmp_path):
    memory.remember("Prefers email", subject="ana")

    with another_gateway(stack, tmp_path, min_free_mb=2**40) as gateway:
        refused = post(gateway.url, memory, "remember", {"content": "More"})

        assert (refused.status, refused.json()["reason"], refused.headers["Retry-After"]) == (503, "disk_full", "30")
        assert gateway.client(memory).erase("ana").count == 1


def test_another_tenants_write_overtakes_an_import(stack, tenant):
    other, offsets = Tenant(stack), Offsets(stack.settings())
    before = sum(offsets.ends(topics.MEMORY))
    with ThreadPoolExecutor(1) as pool:
        imported = pool.submit(tenant.admin.remember_many, notes(600, subject="ana"))
        eventually(lambda: sum(offsets.ends(topics.MEMORY)) > before)

        own = other.admin.remember("Prefers email", subject="ana")  # The same subject, and so the same partition.

    stored = imported.result()
    assert [each.content for each in stored] == [each["content"] for each in notes(600)]
    assert sum(each.recorded_at > own.recorded_at for each in stored) > 100


def test_a_forget_also_reaches_the_part_of_a_batch_that_was_held_back(stack, memory):
    offsets = Offsets(stack.settings())
    with ThreadPoolExecutor(1) as pool, paused(stack, "tagger"):
        before = sum(offsets.ends(topics.MEMORY))
        imported = pool.submit(memory.remember_many, notes(300, subject="ana", type="transcript"))
        eventually(lambda: sum(offsets.ends(topics.MEMORY)) > before)

        memory.forget(subject="ana")

    assert {each.reason if isinstance(each, Refused) else each.id for each in imported.result()} == {"forgotten"}


@pytest.mark.long
def test_a_stopping_gateway_answers_the_calls_that_it_has_and_loses_none(stack, memory, tmp_path):
    offsets = Offsets(stack.settings())
    with another_gateway(stack, tmp_path) as gateway, ThreadPoolExecutor(1) as pool, paused(stack, "tagger"):
        before = sum(offsets.ends(topics.MEMORY))
        call = pool.submit(post, gateway.url, memory, "remember_many", {"items": notes(300, subject="ana")})
        eventually(lambda: sum(offsets.ends(topics.MEMORY)) > before)

        gateway.process.terminate()

        assert {each["refused"]["reason"] for each in call.result().json()} == {"pending"}
        assert gateway.process.wait(30) == 0
    eventually(lambda: len(list(memory.list(subject="ana"))) == 300, 90)


@pytest.mark.long
def test_a_stack_is_not_ready_for_writes_without_its_tagger(stack, memory):
    assert status_of(f"{memory.url}/readyz/writes") == 200
    with paused(stack, "tagger"):
        assert status_of(f"{memory.url}/readyz/writes") == 503
        assert status_of(f"{memory.url}/readyz") == 200


@pytest.mark.long
@pytest.mark.parametrize(("process", "service"), [("postgres", "Postgres"), ("kafka", "Kafka")])
def test_an_outage_fails_a_call_and_says_what_is_down(stack, memory, process, service):
    memory.remember("Prefers email", subject="ana")
    idle = Offsets(stack.settings())
    ends = idle.ends(topics.AUDIT)
    stack.stop(process)
    try:
        for call in (memory.remember, memory.recall):
            with pytest.raises(Unavailable, match=service) as outage:
                call("email", subject="ana")
            assert outage.value.service == service
        assert (status_of(f"{memory.url}/healthz"), status_of(f"{memory.url}/readyz")) == (200, 503)
        eventually(lambda: metric(memory.url, "unremember_service_up", service=process) == 0)
    finally:
        stack.start(process)
        stack.wait_ready()
    assert memory.recall("email", subject="ana")
    assert idle.ends(topics.AUDIT) >= ends  # A client that slept through the outage needs no second try.
