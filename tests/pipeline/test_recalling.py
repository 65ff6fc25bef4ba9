"""The read path: gates first, then ranking."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.stack import without
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Refused
from unremember.gateway.search import Search
from unremember.log.follower import read_deployment
from unremember.model import clock
from unremember.store.database import connect
from unremember.store.gates import Sight


def contents(memories):
    return {each.content for each in memories}


def test_a_recall_sees_the_persons_memories_and_the_shared_ones_and_no_others(stack, tenant, memory):
    people = ["ops_1", "ops-1", "ops_10", "ops%", "OPS_1"]
    memory.remember_many([{"content": f"Desk of {name}", "subject": name} for name in people] + [{"content": "Desk"}])
    Tenant(stack).admin.remember("Desk elsewhere", subject="ops_1")
    memory.remember("Desk for adverts", subject="ops_1", purpose="marketing")

    assert contents(memory.recall("desk", subject="ops_1")) == {"Desk of ops_1", "Desk"}
    assert contents(memory.recall("desk")) == {"Desk"}
    assert contents(memory.recall("desk", subject="ops_1", purpose="marketing")) == {"Desk for adverts"}
    assert len(memory.recall("desk", all_subjects=True)) == len(people) + 1
    with pytest.raises(Refused, match="forbidden"):
        tenant.client().recall("desk", all_subjects=True)


@pytest.mark.parametrize(
    "fields", [{"subject": None}, {"subject": ""}, {"query": "a\0"}, {"where": {"a": {"like": 1}}}]
)
def test_an_unclear_read_is_an_error_and_never_a_wider_one(memory, fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        memory.recall(**{"query": "desk"} | fields)


def test_filters_fail_closed(memory):
    values = {"one": 1, "two": 2, "three": 3, "text": "2", "null": None}
    memory.remember_many([{"content": name, "metadata": {"n": n}} for name, n in values.items()] + [{"content": "no"}])
    cases = [
        ({"n": {"gt": 1, "lt": 3}}, {"two"}),
        ({"n": []}, set()),
        ({"n": [1, "2"]}, {"one", "text"}),
        ({"n": 2}, {"two"}),
        ({"n": {"exists": False}}, {"no"}),
        ({"n' OR '1'='1": 1}, set()),
    ]

    for where, expected in cases:
        assert contents(memory.recall("number", where=where)) == contents(memory.list(where=where)) == expected


def test_expiry_hides_on_time_with_no_janitor_and_crowds_nothing_out(stack, tenant, memory):
    live = memory.remember_many({"content": f"The boiler in block {n} is serviced yearly"} for n in range(3))
    with without(stack, "janitor"):
        short = [{"content": f"Boiler pressure reading number {n}", "ttl": "1h"} for n in range(60)]
        readings = memory.remember_many(short)
        assert contents(memory.recall("boiler pressure reading", limit=3)) <= contents(readings)
        for reading in readings[:2]:
            with suppress(Refused):  # On a busy machine it has expired by the time of the answer.
                memory.renew(reading.id, ttl="500ms")
        deadline = datetime.now(UTC) + timedelta(milliseconds=500)
        memory.recall("boiler pressure reading")  # So that the gateway has them in RAM, with their deadline.
        eventually(lambda: datetime.now(UTC) > deadline)

        assert contents(memory.recall("boiler", limit=100)) == contents([*live, *readings[2:]])
        assert memory.get(readings[0].id) is None
        assert not [entry for entry in tenant.audit() if entry.action == "purge"]
    eventually(lambda: [entry.action for entry in tenant.audit()].count("purge") == 2)


def test_what_becomes_valid_is_recalled_with_no_write_in_between(memory):
    memory.remember("The canteen opens at noon")
    starts = datetime.now(UTC) + timedelta(seconds=1.5)
    memory.remember("The canteen serves soup", valid_from=starts)

    def served():
        found = contents(memory.recall("canteen"))
        assert len(found) == 1 or datetime.now(UTC) >= starts
        return len(found) == 2

    eventually(served)


def test_a_forgotten_neighbour_no_longer_moves_any_score(stack, memory):
    turn = {"subject": "ana", "type": "episodic", "thread": "t"}
    said = ["Where did you go on holiday?", "Lisbon, for a week.", "The printer is jammed again."]
    times = [datetime(2026, 5, 1, 9, n, tzinfo=UTC) for n in range(3)]
    turns = [{"content": text, "valid_from": at, **turn} for text, at in zip(said, times, strict=True)]
    never_heard = Tenant(stack).admin
    never_heard.remember_many(turns[1:])
    question = memory.remember_many(turns)[0]

    def scores(client):
        return {each.content: each.score for each in client.recall("holiday destination", subject="ana")}

    assert scores(memory)[said[1]] != scores(never_heard)[said[1]]
    memory.forget(question.id)
    assert scores(memory) == scores(never_heard)


def test_a_scope_too_large_for_the_cache_is_ranked_the_same_by_pgvector(stack, tenant, memory):
    memory.remember_many({"content": f"Room {n} has {thing}. " * (1 + 40 * n)} for n, thing in enumerate(THINGS))
    settings, sight = stack.settings(), Sight(tenant.name, clock.now() + clock.SECOND)
    searches = [
        Search(settings.model_copy(update={"search_cache_mb": mb}), read_deployment(settings)) for mb in (64, 0)
    ]

    with closing(connect(settings)) as db:
        cached, scanned = (search.hits(db, sight, "something to sit on", 4) for search in searches)

    assert len(cached) == 4
    assert cached == scanned


THINGS = ["a sofa", "a projector", "a kettle", "two stools"]


def test_interleaved_calls_of_two_tenants_never_cross(stack, memory):
    clients = {"ours": memory, "theirs": Tenant(stack).admin}
    for name, client in clients.items():
        client.remember(name, subject="ana")

    def read(name):
        return name, contents(clients[name].recall("ours or theirs", subject="ana"))

    with ThreadPoolExecutor(16) as readers:
        assert all(found == {name} for name, found in readers.map(read, [*clients] * 50))


def test_every_read_is_in_the_audit_trail_with_who_got_what_and_without_the_question(tenant, memory):
    fact = memory.remember("Allergic to walnuts", subject="ana")
    agent = tenant.client(agent="chef")

    agent.recall("walnuts?", subject="ana")
    agent.get(fact.id)
    list(agent.list(subject="ana"))

    reads = [entry for entry in tenant.audit() if entry.agent == "chef" and entry.memory_ids]
    assert [(entry.action, entry.memory_ids) for entry in reads] == [(n, [fact.id]) for n in ("recall", "get", "list")]
    assert "walnut" not in repr(tenant.audit())


def test_a_gateway_that_kept_up_write_by_write_ranks_as_a_fresh_one_does(stack, tenant, memory):
    settings = stack.settings()
    following, fresh = (Search(settings, read_deployment(settings)) for _ in range(2))
    changes = [
        lambda: memory.remember("The sofa is green", key="sofa"),
        lambda: memory.remember("The stools are by the sofa"),
        lambda: memory.remember("The sofa is blue", key="sofa"),
        lambda: memory.correct(memory.remember("A kettle").id, "A kettle beside the sofa"),
        lambda: memory.remember("The sofa was delivered"),
    ]

    with closing(connect(settings)) as db:
        for change in changes:
            sight = Sight(tenant.name, clock.micros(change().revised_at) + 1000)
            hits = following.hits(db, sight, "sofa", 10)

        assert len(hits) == 4
        assert hits == fresh.hits(db, sight, "sofa", 10)


def test_a_filter_that_is_asked_again_follows_every_change(memory):
    def found():
        return {each.id for each in memory.recall("colour", where={"team": "red"})}

    first, other = (memory.remember(f"Colour {team}", metadata={"team": team}) for team in ("red", "blue"))
    assert found() == {first.id}

    soon = datetime.now(UTC) + timedelta(seconds=2)
    later = memory.remember("Colour of next week", metadata={"team": "red"}, valid_from=soon)
    second = memory.remember("Colour crimson", metadata={"team": "red"})
    assert found() >= {first.id, second.id}
    eventually(lambda: found() == {first.id, second.id, later.id})

    memory.correct(other.id, "Colour blue, now red", metadata={"team": "red"})
    memory.forget(first.id)
    assert found() == {second.id, later.id, other.id}
