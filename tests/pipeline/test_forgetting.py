"""`forget`: what it reaches, and what it leaves alone."""

import pytest

from tests.support.waiting import eventually
from unremember.client import Refused
from unremember.events import topics
from unremember.events.facts import Body


def stored_texts(tenant):
    """The contents in the current state of `records`."""
    latest = {fact.place(): fact for fact in tenant.facts(topics.RECORDS)}
    return {fact.content for fact in latest.values() if isinstance(fact, Body)}


def test_a_summary_of_a_summary_goes_with_its_source_and_the_other_source_stays(tenant, memory):
    first, second, third = (tenant.client(agent=name) for name in ("first", "second", "third"))
    a, b = first.remember("Supplier codename is teal-heron-12", ttl="2d"), first.remember("Supplier pays late")
    s = second.remember("The supplier, in short", derived_from=[a.id, b.id])
    t = third.remember("Shorter still", derived_from=[s.id])
    assert t.expires_at == s.expires_at == a.expires_at
    assert len(stored_texts(tenant)) == len(memory.recall("supplier")) == 4

    receipt = first.forget(a.id)

    assert (receipt.count, receipt.derived) == (3, 2)
    assert [each.id for each in memory.recall("supplier")] == [each.id for each in memory.list()] == [b.id]
    assert [memory.get(each.id) for each in (a, s, t)] == [None] * 3
    assert stored_texts(tenant) == {b.content}
    assert {entry.memory_id for entry in tenant.audit() if entry.action == "purge"} == {a.id, s.id, t.id}
    with pytest.raises(Refused, match="source_revoked"):
        third.remember("A late summary", derived_from=[s.id])


def test_a_write_whose_source_is_unknown_is_refused(memory):
    with pytest.raises(Refused, match="unknown_source"):
        memory.remember("A summary of nothing", derived_from=["0" * 32])


@pytest.mark.parametrize("field", ["source", "thread", "agent", "subject"])
def test_a_selection_reaches_exactly_its_own(memory, field):
    memory.remember_many({"content": f"Note for {name}", field: name} for name in ("ops_1", "ops-1", "ops_10"))

    assert memory.forget(**{field: "ops_1"}, dry_run=True).count == 1
    assert len(list(memory.list(all_subjects=True))) == 3
    assert memory.forget(**{field: "ops_1"}).count == 1
    assert {each.content for each in memory.list(all_subjects=True)} == {"Note for ops-1", "Note for ops_10"}


@pytest.mark.parametrize("fields", [{}, {"ids": []}, {"subject": ""}, {"subject": "ana", "thread": None}])
def test_an_empty_or_half_empty_selector_is_an_error(memory, fields):
    with pytest.raises(ValueError, match=r"name what you mean|must not be"):
        memory.forget(**fields)


def test_an_agent_forgets_only_what_it_wrote(tenant):
    ours, theirs = tenant.client(), tenant.client()
    kept = theirs.remember("Their note", subject="ana")
    ours.remember("Our note", subject="ana")

    with pytest.raises(Refused, match="forbidden"):
        ours.forget(kept.id)
    assert ours.forget(subject="ana").count == 1
    assert list(theirs.list(subject="ana")) == [kept]


def test_two_pages_and_one_more_are_all_listed_and_all_forgotten(tenant, memory):
    written = memory.remember_many({"content": f"{n}", "subject": "ana"} for n in range(401))

    assert [each.id for each in memory.list(subject="ana")] == [each.id for each in written]
    assert memory.forget(subject="ana").count == 401
    assert list(memory.list(subject="ana")) == []
    eventually(lambda: not stored_texts(tenant))
