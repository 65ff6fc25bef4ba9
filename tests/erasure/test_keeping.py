"""A hold, a restriction or a legal minimum stops every way of destroying a memory, until it ends."""

from datetime import timedelta

import pytest

from tests.erasure.support import at_stage, desk_of, expire, policy, refusal, stored, word
from tests.support.gateways import paused
from tests.support.waiting import eventually
from unremember.events.commands import Tick
from unremember.model.reasons import Reason


def settle(stack, tenant):
    """The first tick hides what has expired. After the second, all that nothing keeps is purged."""
    with desk_of(stack) as desk:
        desk.order(Tick(tenant=tenant.name), Tick(tenant=tenant.name))


@pytest.mark.parametrize("keeper", ["hold", "restriction", "keep_at_least"])
def test_what_is_kept_is_hidden_and_survives_expiry_forget_cascade_erasure_and_a_policy_change(
    stack, tenant, memory, keeper
):
    minimum = "keep_at_least: 1 year" * (keeper == "keep_at_least")
    memory.apply_policy(policy(more=minimum))
    source = memory.remember("A shared source", agent="other")
    theirs = {"subject": "ana", "agent": "clerk"}
    ways = [{}, {"derived_from": [source.id]}, {"metadata": {"to": "ana@example.com"}}, {"type": "episodic"}]
    hold = memory.hold(subject="ana", case="c-1") if keeper == "hold" else None  # It covers later writes.
    kept = memory.remember_many({"content": word(), **theirs, **way} for way in [*ways, {}])
    with paused(stack, "janitor"):
        expire(memory, kept[-1])
        hold = memory.restrict("ana", case="c-1") if keeper == "restriction" else hold
    forgotten, _, _, _, expired = kept
    assert (memory.get(forgotten.id) is None) == (keeper == "restriction")

    receipts = [memory.forget(forgotten.id), memory.forget(source.id), memory.erase("someone", ["ana@example.com"])]
    memory.apply_policy(policy(retention="1s"), confirm=True)
    eventually(lambda: {each.memory.status for each in memory.access("ana").memories} == {"revoked"})
    settle(stack, tenant)

    assert (stored(stack, *kept), stored(stack, source)) == (5, 0)
    assert list(memory.list(subject="ana")) == list(memory.export()) == []
    assert memory.get(expired.id) is None
    for receipt in (memory.receipt(each.id) for each in receipts):
        assert receipt.stage == "hidden"
        assert [(each.why, each.count) for each in receipt.held] == [(keeper, 1)]
        assert {each.state for each in receipt.locations if each.name not in ("reads", "backups", "exports")} == {
            "held"
        }
    if hold:
        assert memory.release(hold.id, dry_run=True).purged == 5
        assert stored(stack, *kept) == 5
        assert memory.release(hold.id).purged == 5
        eventually(lambda: stored(stack, *kept) == 0)
        assert at_stage(memory, receipts[1], "removed").held == []


def test_what_a_legal_minimum_kept_is_purged_when_it_ends(stack, memory):
    memory.apply_policy(policy(more="keep_at_least: 2s"))
    fact = memory.remember("An invoice", agent="clerk")

    receipt = memory.forget(fact.id)

    purged = next(each for each in at_stage(memory, receipt, "removed").locations if each.name == "read model")
    assert purged.done_at >= fact.recorded_at + timedelta(seconds=2)
    assert stored(stack, fact) == 0


def test_a_hold_keeps_the_text_that_a_correction_or_a_put_would_destroy(stack, tenant, memory):
    hold = memory.hold(subject="ana", case="c-1")
    fact = memory.remember("Lives in Porto", subject="ana")
    memory.correct(fact.id, "Lives in Braga", purge_old=True)
    for value in ("first", "second"):
        memory.state.put("plan", value, subject="ana")

    def texts():
        return [[each.content for each in held.revisions] for held in memory.access("ana").memories]

    settle(stack, tenant)
    assert texts() == [["Lives in Porto", "Lives in Braga"], ["first", "second"]]
    assert [each.content for each in memory.explain(fact.id).revisions] == ["Lives in Braga"]
    assert memory.release(hold.id).purged == 2
    eventually(lambda: texts() == [["Lives in Braga"], ["second"]])


def test_one_of_two_holds_frees_nothing_and_a_preview_says_what_would_be_kept(stack, tenant, memory):
    fact = memory.remember("Signed the contract", subject="ana", source="doc-1")
    first, second = memory.hold(subject="ana", case="c-1"), memory.hold(source="doc-1", case="c-2")

    assert {each.case for each in memory.erase("ana", dry_run=True).held} == {"c-1", "c-2"}
    memory.erase("ana")
    assert memory.release(first.id).purged == 0

    settle(stack, tenant)
    assert stored(stack, fact) == 1
    assert memory.release(second.id, dry_run=True).purged == 1


def test_a_restriction_refuses_new_writes_and_its_release_serves_the_memories_again(memory):
    fact = memory.remember("Prefers tea", subject="ana")
    restriction = memory.restrict("ana")

    assert memory.recall("tea", subject="ana") == []
    assert refusal(memory.remember, "Prefers coffee", subject="ana") is Reason.RESTRICTED
    assert memory.release(restriction.id).purged == 0
    assert memory.get(fact.id) == fact
