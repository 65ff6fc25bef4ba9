"""Hides memories by writing them to the ledger, and purges what is hidden in bounded chunks."""

from collections.abc import Sequence

from msgspec.structs import replace

from unremember.engine import consequences
from unremember.engine.step import Step, policies_of
from unremember.events.audit import Entry
from unremember.events.commands import Command
from unremember.events.facts import Lineage, Removed, Revocation, State, Tombstone
from unremember.events.governance import Receipt
from unremember.events.views import Doomed
from unremember.rules import inheritance, purging
from unremember.store import governance, ledger, lineage, memories
from unremember.store.database import array
from unremember.store.gates import BY_ID, KEPT
from unremember.store.lineage import Reached

CHUNK = 2000
_PAGE = 5000
# So few are purged in the step that hides them, which costs less than a step of their own.
AT_ONCE = 50


def hide(
    step: Step,
    command: Command,
    hidden: Sequence[Reached],
    cause: str,
    *,
    receipt: str | None = None,
    strategy: str | None = None,
    tombstone: bool = True,
) -> None:
    """From the end of this step, none of them is ever served again."""
    tenant, ids = command.tenant, [each.id for each in hidden]
    for start in range(0, len(ids), _PAGE):
        page, number = ids[start : start + _PAGE], str(step.next_seq(tenant))
        step.note(command, "hide", detail=cause, memory_ids=page, count=len(page), strategy=strategy, target=receipt)
        step.emit(
            Revocation(
                tenant=tenant,
                id=number,
                at=step.now,
                memories=page,
                cause=cause,
                receipt=receipt,
                strategy=strategy,
                tombstone=tombstone,
            )
        )
    consequences.publish(step, tenant, [each.id for each in hidden if each.type == "shared_state"])
    consequences.settle(step, tenant, [each.slot for each in hidden if each.slot])
    if 0 < len(ids) <= AT_ONCE:
        doomed = [each for each in ledger.among(step.db, tenant, ids, step.now) if each.work == "purge"]
        purge(step, tenant, doomed, command)


def purge(step: Step, tenant: str, doomed: Sequence[Doomed], hidden_by: Command | None = None) -> None:
    """Each entry names who asked, and in which case: as the receipt says, or the command whose step this is."""
    if not doomed:
        return
    receipts = {receipt for each in doomed for receipt in each.receipts}
    stored = (
        {each.id: each for each in governance.matching(step.db, Receipt, tenant, "id", receipts)} if receipts else {}
    )
    tombstones_last = policies_of(step.db, tenant)[0].longest
    marks = (mark for each in doomed for mark in purging.tombstones(each))
    ended = purging.endings(governance.tombstones(step.db, tenant, marks), doomed)
    gone = []
    for each in doomed:
        facts = list(purging.purge(each, step.now, tombstones_last, ended))
        step.emit(*facts)
        if any(isinstance(fact, Removed) and fact.of == State.kind for fact in facts) and each.state.derived_from:
            gone.append(each.state.id)
        details = [*dict.fromkeys(each.causes), *["tombstone"] * any(isinstance(fact, Tombstone) for fact in facts)]
        if each.state.turn not in (None, "extracted"):
            details.append("not extracted")
        terms = consequences.terms_of(each.state)
        terms["strategy"] = purging.strategy_of(each)
        receipt = next(iter(each.receipts), None)
        if asked := stored.get(receipt or "", hidden_by):
            terms |= {"initiator": asked.initiator, "case": asked.case}
        step.record(
            Entry(
                tenant=tenant,
                action=each.work,
                detail=", ".join(details),
                target=receipt,
                **terms,
            )
        )
    if gone:
        candidates = lineage.with_purged_sources(step.db, gone)
        free = inheritance.childless(candidates, lineage.edges_from(step.db, candidates))
        step.emit(*(Lineage.removal(tenant, id) for id in free))
    if receipts:
        _finish(step, tenant, receipts)


def _finish(step: Step, tenant: str, receipts: set[str]) -> None:
    """Stamp those receipts that have nothing left to purge."""
    for receipt in governance.matching(step.db, Receipt, tenant, "id", ledger.finished(step.db, receipts)):
        if receipt.purged_at is None:
            step.emit(replace(receipt, purged_at=step.now))


def old_revisions(step: Step, tenant: str, ids: Sequence[str]) -> None:
    """Purge the bodies that were replaced, or corrected with `purge_old`, unless something keeps them."""
    due = f"m.stored_from < m.wanted_from AND m.phase = 'live' AND NOT {KEPT}"
    for state in memories.states(step.db, BY_ID, due, memories.present(tenant, step.now, ids=array(ids))):
        step.emit(*purging.without_revisions(state, state.wanted_from))
        consequences.change(step, replace(state, stored_from=state.wanted_from), "purge_revisions")
