"""What each purge strategy leaves, and how archives live and end."""

from datetime import timedelta

import pytest

from tests.erasure.support import ask, at_stage, desk_of, expire, policy, stored, word
from tests.support.files import holders
from tests.support.gateways import paused
from tests.support.waiting import eventually
from unremember.engine import archiving
from unremember.events.commands import Tick
from unremember.store import memories
from unremember.store.turns import turn
from unremember.vault import archives

_SOFT = """
  - id: soft
    memory_types: [semantic]
    applies_to_agents: [scribe]
    retention: 30 days
    purge_strategy: soft_delete
"""


def remnants(stack, tenant):
    return set(ask(stack, "SELECT ARRAY(SELECT id::text FROM remnants WHERE tenant = %(name)s)", name=tenant.name))


@pytest.fixture
def desk(stack):
    with desk_of(stack) as desk:
        yield desk


@pytest.fixture
def archived(desk, tenant):
    return lambda: archives.listing(desk.vault)[tenant.name]


def test_a_soft_delete_leaves_a_row_a_hard_delete_none_and_a_cascade_takes_the_strictest(stack, tenant, memory):
    memory.apply_policy(policy(strategy="hard_delete", others=_SOFT))
    soft, hard, source = memory.remember_many(
        {"content": word(), "agent": agent} for agent in ("scribe", "clerk", "scribe")
    )
    memory.remember("A summary", agent="clerk", derived_from=[source.id])

    strategies = [memory.forget(each.id).strategy for each in (soft, hard, source)]

    assert strategies == ["soft_delete", "hard_delete", "hard_delete"]
    assert remnants(stack, tenant) == {soft.id}
    assert stored(stack, soft, hard, source) == 0


def test_an_expired_memory_is_archived_encrypted_for_an_officer_alone_and_an_erasure_reaches_it(
    stack, tenant, memory, archived
):
    memory.apply_policy(policy(strategy="archive_then_delete", more="archive_days: 10"))
    secret = word()
    fact = memory.remember(f"{secret}, says ana@example.com", subject="ana", agent="clerk")
    expire(memory, fact)
    eventually(lambda: stored(stack, fact) == 0)

    assert archived() == [fact.id]
    assert holders(stack.home / "vault", [secret.encode()]) == {}
    assert memory.get(fact.id) is None
    assert list(memory.export()) == []
    officer = tenant.client(role="officer")
    [held] = officer.access("ana").memories
    assert (held.memory.content, held.memory.status) == (fact.content, "purged")
    assert held.archived_until == held.memory.expires_at + timedelta(days=10)
    assert [(each.subject, each.count) for each in officer.find("ana@example.com")] == [("ana", 1)]

    receipt = at_stage(officer, officer.erase("ana"), "removed")

    assert archived() == officer.access("ana").memories == []
    assert [(each.state, each.count) for each in receipt.locations if each.name == "archive"] == [("done", 1)]


def test_forgetting_makes_no_archive_and_an_archive_ends_at_its_own_deadline_unless_held(stack, memory, desk, archived):
    memory.apply_policy(policy(strategy="archive_then_delete", more=f"archive_days: {1 / 86_400}"))
    forgotten = memory.remember("Never archived", agent="clerk")
    assert memory.forget(forgotten.id).count == 1
    with paused(stack, "janitor"):
        held, free = memory.remember_many({"content": word(), "agent": "clerk"} for _ in range(2))
        expire(memory, held, free)
        desk.order(Tick(tenant=held.tenant))
        archiving.chore(desk)
        assert set(archived()) == {held.id, free.id}
        hold = memory.hold(held.id, case="c-1")

    eventually(lambda: archived() == [held.id])
    assert memory.release(hold.id).purged == 1
    eventually(lambda: archived() == [])


def test_an_archive_written_after_its_memory_was_forgotten_is_deleted_before_the_receipt_moves(
    stack, memory, desk, archived
):
    memory.apply_policy(policy(strategy="archive_then_delete"))
    with turn(desk.db, "archives"):  # As a janitor that has read the text, and is slow to write it.
        fact = memory.remember("Slow to archive", agent="clerk")
        expire(memory, fact)
        state = memories.by_id(desk.db, fact.tenant, [fact.id], 0)[fact.id].state
        bodies = memories.revisions(desk.db, [state])[fact.id]
        eventually(lambda: ask(stack, "SELECT true FROM revoked WHERE id = %(id)s", id=fact.id))
        receipt = memory.forget(fact.id)
        assert stored(stack, fact) == 0
        archives.write(desk.vault, [bodies])
        assert (archived(), memory.receipt(receipt.id).stage) == ([fact.id], "hidden")

    at_stage(memory, receipt, "removed")
    assert archived() == []

    archives.write(desk.vault, [bodies])  # As one that was cut off, and comes back later still.
    archiving.drop_strays(desk)
    assert archived() == []
