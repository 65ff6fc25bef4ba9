"""Forgetting and erasing: what a request reaches, the cut that stops queued writes, and the receipt."""

from typing import NamedTuple

from msgspec.structs import replace

from unremember.engine import purging
from unremember.engine.step import Step
from unremember.events.commands import Forget, Readmit, Selector
from unremember.events.governance import Credential, Cut, Receipt
from unremember.model.errors import Refused
from unremember.model.marks import Marker
from unremember.model.reasons import Reason
from unremember.rules import rights
from unremember.rules.policy import strictest
from unremember.store import governance, ledger, lineage, memories
from unremember.store.database import Database, array
from unremember.store.gates import BY_ID
from unremember.store.lineage import Reached


class Plan(NamedTuple):
    reached: list[Reached]
    cuts: list[list[str]]
    receipt: Receipt


def plan(db: Database, command: Forget, credential: Credential, marker: Marker, now: int) -> Plan:
    """What the request would do. A preview and the real thing are this same code."""
    tenant, selector = command.tenant, command.selector
    # A value's key is its permission: whoever may overwrite it may delete it.
    own = [] if command.kind == "delete" else rights.own_marks(credential, marker)
    required = list(dict.fromkeys([*selector.marks, *own]))
    if command.if_revision is not None:
        current = memories.in_slots(db, tenant, selector.any_of, now)
        if [state.revision for state in current] != [command.if_revision]:
            raise Refused(Reason.REVISION_MISMATCH)
    if selector.ids:
        chosen, cuts = _named(db, command, credential, marker, required)
    else:
        chosen = lineage.selected(db, tenant, replace(selector, marks=required))
        cuts = [[mark, *required] for mark in selector.any_of] or [required]
    reached = lineage.closure(db, tenant, chosen)
    roots = set(chosen)
    scopes = {command.scope} if command.scope else {each.scope for each in reached if each.id in roots}
    receipt = Receipt(
        tenant=tenant,
        id=command.request,
        request=command.kind,
        seq=0,
        credential=credential.id,
        initiator=credential.initiator,
        case=command.case,
        due=command.due,
        count=len(reached),
        derived=sum(each.id not in roots for each in reached),
        others=sum(each.scope not in scopes for each in reached),
        archived=sum(each.phase != "live" for each in reached),
        strategy=strictest({each.strategy for each in reached}) if reached else None,
        requested_at=now,
    )
    return Plan(reached, cuts, receipt)


def _named(
    db: Database, command: Forget, credential: Credential, marker: Marker, required: list[str]
) -> tuple[list[str], list[list[str]]]:
    tenant, selector = command.tenant, command.selector
    stored = memories.states(db, BY_ID, "true", {"tenant": tenant, "ids": array(set(selector.ids))})
    absent = set(selector.ids) - {state.id for state in stored}
    stored = [state for state in stored if set(selector.marks) <= set(state.marks)]
    rights.require(all(rights.owns(credential, marker, state) for state in stored))
    chosen = [state.id for state in stored]
    # The same words, still queued, were said before this request: they are not the person's new statement.
    cuts = [[state.echo] for state in stored if command.tombstone and not state.replaceable]
    if absent:
        # Either a write that is still queued, or a purged transcript whose extracted memories live on.
        cuts += [[id, *required] for id in absent - ledger.revoked(db, tenant, absent)]
        if heirs := [child for _, child in lineage.edges_from(db, absent)]:
            chosen += lineage.selected(db, tenant, Selector(ids=heirs, marks=required))
    return chosen, cuts


def forget(step: Step, command: Forget) -> None:
    tenant, marker = command.tenant, step.keyring.marker(command.tenant)
    reached, cuts, receipt = plan(step.db, command, step.credential(command), marker, step.now)
    for marks in cuts:
        ends = None if command.person else command.ends
        id = marker.mark("cut", command.request, *marks)
        step.emit(Cut(tenant=tenant, id=id, marks=marks, ends=ends, person=command.person, at=step.now))
    step.answer(
        command, command.kind, count=receipt.count, strategy=receipt.strategy, target=receipt.id, due=command.due
    )
    purging.hide(
        step, command, reached, command.kind, receipt=receipt.id, strategy=receipt.strategy, tombstone=command.tombstone
    )
    receipt = replace(
        receipt,
        seq=step.next_seq(tenant) - 1,
        purged_at=step.now if ledger.finished(step.db, [receipt.id]) else None,
    )
    step.emit(receipt)
    step.litter()  # Matching writes may lie in the log, even if none was ever stored.


def readmit(step: Step, command: Readmit) -> None:
    """Writes that were sent while the person was erased stay refused."""
    cuts = governance.matching(step.db, Cut, command.tenant, "person", [command.person])
    step.emit(*(replace(cut, ends=command.ends, person=None, at=step.now) for cut in cuts))
    step.answer(command, "readmit", count=int(bool(cuts)))
