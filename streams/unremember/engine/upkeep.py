"""Changes to a living memory that leave its text alone: renewing it, settling a conflict, marking a turn."""

from msgspec.structs import replace

from unremember.engine import consequences, purging
from unremember.engine.step import Step, policies_of
from unremember.events.commands import MarkTurns, Renew, Resolve
from unremember.events.views import HIDDEN
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.model.vocabulary import RANK
from unremember.rules import admission, conflicts, retention, rights
from unremember.store import lineage, memories
from unremember.store.database import array
from unremember.store.gates import BY_ID, USABLE


def renew(step: Step, command: Renew) -> None:
    db, tenant, now = step.db, command.tenant, step.now
    found = memories.by_id(db, tenant, [command.memory], now).get(command.memory)
    state = admission.owned(found, step.credential(command), step.keyring.marker(tenant)).state
    rights.require(state.type != "transcript")
    policies, version = policies_of(db, tenant)
    sources = list(memories.living_by_id(db, tenant, state.derived_from, now).values())
    renewed = retention.renewed(state, policies.terms(retention.case_of(state)), version, sources, command.ttl, now)
    step.emit(renewed)
    step.answer(command, "renew", due=renewed.expires_at, **consequences.terms_of(renewed))
    consequences.pass_down(step, tenant, [state.id])
    consequences.publish(step, tenant, [state.id])


def resolve(step: Step, command: Resolve) -> None:
    tenant, now, credential = command.tenant, step.now, step.credential(command)
    marker = step.keyring.marker(tenant)
    found = memories.by_id(step.db, tenant, [command.memory], now).get(command.memory)
    if found is None or found.status in HIDDEN or not rights.may_read(credential, marker, found.state):
        raise Refused(Reason.NOT_FOUND)
    winner = found.state
    rights.require(credential.access == "both")  # The answer is the memory's text.
    if winner.slot is None or winner.replaceable or found.status not in USABLE or not conflicts.is_current(winner, now):
        raise Refused(Reason.NOT_CURRENT)
    values = memories.in_slots(step.db, tenant, [winner.slot], now)
    for state in [winner, *(each for each in values if conflicts.rivals(each, winner, now))]:
        rights.require(rights.may_write(credential, marker, state.scope, state.purpose))
        # Overruling a value takes as much trust as writing it would have.
        if RANK[state.origin] > RANK[credential.origin]:
            raise Refused(Reason.ORIGIN_TOO_HIGH)
    step.answer(command, "resolve", **consequences.terms_of(winner))
    consequences.store_settled(step, tenant, values, conflicts.in_favour_of(winner, values, now))


def mark_turns(step: Step, command: MarkTurns) -> None:
    """Marking a turn extracted expires it. What was extracted from it stays."""
    tenant, credential, marker = command.tenant, step.credential(command), step.keyring.marker(command.tenant)
    turns = [state for state in memories.living_by_id(step.db, tenant, command.ids, step.now).values() if state.turn]
    rights.require(all(rights.may_write(credential, marker, turn.scope, turn.purpose) for turn in turns))
    for turn in turns:
        ends = step.now if command.stage == "extracted" else turn.expires_at
        consequences.change(step, replace(turn, turn=command.stage, expires_at=ends), "turn", command.stage)
    step.answer(command, "turns", detail=command.stage, count=len(turns))
    if command.stage == "extracted":
        ids = [turn.id for turn in turns]
        consequences.pass_down(step, tenant, ids, themselves=True)
        purging.hide(step, command, lineage.reached(step.db, BY_ID, {"tenant": tenant, "ids": array(ids)}), "expiry")
