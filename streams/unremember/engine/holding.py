"""Holds and restrictions. They only say what is kept: every purge asks the store whether anything keeps a memory."""

from msgspec.structs import replace

from unremember.engine import consequences
from unremember.engine.step import Step
from unremember.events.commands import PlaceHold, ReleaseHold, ReviewHold
from unremember.events.governance import Hold
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.store import governance, holds, lineage
from unremember.store.database import Database, array
from unremember.store.gates import carrying


def existing(db: Database, tenant: str, id: str) -> Hold:
    hold = governance.one(db, Hold, tenant, id)
    if hold is None:
        raise Refused(Reason.NOT_FOUND)
    return hold


def place(step: Step, command: PlaceHold) -> None:
    hold = replace(command.hold, placed_at=step.now)
    step.emit(hold)
    _republish(step, hold)
    action = "restrict" if hold.restricts else "hold"
    step.answer(command, action, target=hold.id, count=holds.covered(step.db, hold), due=hold.review_by)


def review(step: Step, command: ReviewHold) -> None:
    hold = existing(step.db, command.tenant, command.hold)
    step.emit(replace(hold, review_by=command.review_by))
    step.answer(replace(command, case=hold.case), "hold_reviewed", target=hold.id, due=command.review_by)


def release(step: Step, command: ReleaseHold) -> None:
    """What was hidden and kept by this alone is purged by the next ticks."""
    hold = existing(step.db, command.tenant, command.hold)
    freed = holds.kept_only_by(step.db, hold, step.now)
    step.emit(Hold.removal(hold.tenant, hold.id))
    _republish(step, hold)
    step.answer(replace(command, case=hold.case), "release", target=hold.id, count=freed)


def _republish(step: Step, hold: Hold) -> None:
    if hold.restricts:
        covered = lineage.reached(step.db, carrying("marks"), {"tenant": hold.tenant, "marks": array(hold.marks)})
        consequences.publish(step, hold.tenant, [each.id for each in covered if each.type == "shared_state"])
