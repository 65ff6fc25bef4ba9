import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from unremember.client import AsyncMemory, Reason, Refused
from unremember.model import following


def told(change):
    return change.key, change.content


def test_a_watcher_gets_the_present_values_and_then_each_change(memory):
    memory.state.put("plan", {"step": 1})
    watch = memory.state.watch(timeout=20)
    assert told(next(watch)) == ("plan", {"step": 1})

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(next, watch)
        memory.state.put("plan", {"step": 2}, if_revision=1)
        assert told(waiting.result()) == ("plan", {"step": 2})
    memory.state.delete("plan")
    assert told(next(watch)) == ("plan", None)
    memory.state.put("plan", {"step": 3}, if_revision=0)
    assert told(next(watch)) == ("plan", {"step": 3})


def test_a_watcher_hears_only_of_its_own_key_person_and_purpose(memory):
    watch = memory.state.watch("plan", timeout=0)
    assert list(watch) == []

    memory.state.put("planet", "other key")
    memory.state.put("plan", "a person's", subject="ana")
    memory.state.put("plan", "other purpose", purpose="billing")
    memory.remember("not state", key="plan")
    memory.state.put("plan", "ours")

    assert [told(each) for each in watch] == [("plan", "ours")]
    assert [told(each) for each in memory.state.watch("plan", timeout=0)] == [("plan", "ours")]


def test_a_value_that_was_forgotten_before_the_watcher_asked_is_never_told(memory):
    watch = memory.state.watch(timeout=0)
    assert list(watch) == []

    memory.forget(memory.state.put("plan", "teal-heron").id)

    assert list(watch) == []


def test_a_watcher_is_told_of_an_expiry(memory):
    watch = memory.state.watch(timeout=20)
    lease = memory.state.put("lease", "mine")
    assert told(next(watch)) == ("lease", "mine")

    with suppress(Refused):  # On a slow machine, it may be over before the answer has been read back.
        memory.renew(lease.id, ttl="2s")

    assert ("lease", None) in map(told, watch)


def test_a_restriction_takes_a_value_away_and_its_release_brings_it_back(memory):
    memory.state.put("cart", "two books", subject="ana")
    watch = memory.state.watch(subject="ana", timeout=20)
    next(watch)

    restriction = memory.restrict("ana")
    assert told(next(watch)) == ("cart", None)
    memory.release(restriction.id)
    assert told(next(watch)) == ("cart", "two books")


def test_what_a_watcher_was_given_stands_in_the_receipt(memory):
    watch = memory.state.watch(agent="planner", timeout=0)
    list(watch)
    value = memory.state.put("plan", "ship")
    assert len(list(watch)) == 1

    assert memory.forget(value.id).recalled_by == ["planner"]


def test_a_key_that_is_revoked_while_it_waits_gets_nothing(tenant, memory):
    agent = tenant.client()
    watch = agent.state.watch(timeout=20)
    watch.poll(0)

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(next, watch)
        memory.revoke_key(agent.token.credential)
        memory.state.put("plan", "ship")
        with pytest.raises(Refused) as refusal:
            waiting.result()
    assert refusal.value.reason is Reason.UNAUTHENTICATED


def test_many_waiting_watchers_leave_the_database_to_other_calls(memory):
    watches = [memory.state.watch(timeout=20) for _ in range(30)]
    for each in watches:
        each.poll(0)

    with ThreadPoolExecutor(len(watches)) as pool:
        waiting = [pool.submit(next, each) for each in watches]
        memory.state.put("plan", "ship")
        assert {told(each.result()) for each in waiting} == {("plan", "ship")}


def test_a_watcher_misses_nothing_across_pages(memory):
    watch = memory.state.watch(timeout=0)
    list(watch)
    keys = [f"k{number}" for number in range(520)]
    memory.remember_many({"content": "x", "key": key, "type": "shared_state"} for key in keys)

    first = watch.poll(0)

    assert watch.more
    assert sorted(each.key for each in [*first, *watch]) == sorted(keys)


def test_an_async_watcher_loses_nothing_to_a_cancelled_wait(memory):
    async def story():
        async with AsyncMemory(memory.url, memory.token.text) as client:
            watch = client.state.watch("plan", timeout=20)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(watch), 0.1)
            await client.state.put("plan", "ship")
            return told(await anext(aiter(watch)))

    assert asyncio.run(story()) == ("plan", "ship")


def test_an_application_hears_of_revocations_and_can_resume_from_a_cursor(tenant, memory):
    fact = memory.remember("Prefers email", subject="ana")
    note = memory.remember("Write to her", subject="ana", derived_from=[fact.id])
    other = memory.remember("Prefers phone", subject="bo")
    reader = tenant.client(access="read")
    revocations = reader.revocations(timeout=20)

    memory.forget(fact.id)
    heard = next(revocations)
    memory.forget(other.id)

    assert set(heard.revoked) == {fact.id, note.id}
    assert [each.revoked for each in reader.revocations(after=heard.cursor, timeout=0)] == [[other.id]]


def test_a_cursor_from_before_a_restore_resets_its_holder(memory):
    assert memory.call(following.CHANGES, {"after": 10**9}).reset
