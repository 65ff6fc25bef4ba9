"""The gate's steps in a restore: they bring one tenant from a backup's moment to today, before anything is served."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from unremember.engine import consequences, purging, ticking
from unremember.engine.attending import AttendedGate
from unremember.engine.history import History
from unremember.engine.step import Step
from unremember.events.commands import Command, Selector, Tick
from unremember.events.facts import Body, Revocation, State
from unremember.events.governance import Cut, Receipt
from unremember.model.clock import moment
from unremember.rules import inheritance, stages
from unremember.store import governance, ledger, lineage, memories
from unremember.store.database import array, column, value
from unremember.store.gates import BY_ID, KEPT, OF_TENANT, STATUS
from unremember.vault.dumps import Manifest

_CAUSE = "restore"


@dataclass
class Aftermath:
    """What happened to a tenant between the backup and the end of the mirror."""

    lost: set[str] = field(default_factory=set)  # Written, and not purged again.
    requests: list[Cut | Revocation] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    rewritten: dict[str, bool] = field(default_factory=dict)  # Whether the old text was to be destroyed.
    slots: set[str] = field(default_factory=set)  # Keys that have lost a value.
    served: int = 0  # Once it is restored: its memories that are not hidden.


def before_bodies(gate: AttendedGate, tenant: str, after: Aftermath, history: History, backup: Manifest | None) -> None:
    """Afterwards, a live memory is one whose text may be stored again."""
    order = Command(tenant=tenant, initiator="operator")
    with gate.step() as step:
        since = f"from {_iso(backup.time_of(tenant))}" if backup else "all memories"
        detail = (
            f"generation {step.deployment.generation}; lost {since} until {_iso(step.now)}; "
            f"nothing is recorded of the time after {_iso(history.time)}"
        )
        step.note(order, "restore", target=backup and backup.id, detail=detail, count=backup and len(after.lost))
        for page in history.elsewhere.get(tenant, ()):
            _adopt(step, order, page)
        requests = [*after.requests, *history.elsewhere.get(tenant, ())]
        _hide(step, order, _missed(step, tenant, requests), tombstone=True)
        # Where a hold keeps it, nothing shows whether a correction asked for the old text to go.
        kept = memories.states(step.db, BY_ID, KEPT, memories.present(tenant, step.now, ids=array(after.rewritten)))
        unwanted = {id for id, destroyed in after.rewritten.items() if destroyed} | {state.id for state in kept}
        _hide(step, order, unwanted, tombstone=False)
        _pass_deadlines_down(step, tenant, after.changed)
        consequences.settle(step, tenant, sorted(after.slots))
        _square_receipts(step, tenant)
    working = True
    while working:
        with gate.step() as step:
            before = step.next_seq(tenant)
            ticking.tick(step, Tick(tenant=tenant))
            working = step.next_seq(tenant) > before


def fill(step: Step, tenant: str, bodies: Sequence[Body]) -> None:
    wanted = {"tenant": tenant, "ids": array({body.id for body in bodies})}
    first = {state.id: state.stored_from for state in memories.states(step.db, BY_ID, "m.phase = 'live'", wanted)}
    step.emit(*(body for body in bodies if body.id in first and body.revision >= first[body.id]))


def after_bodies(gate: AttendedGate, tenant: str, after: Aftermath) -> None:
    with gate.step() as step:
        present = memories.present(tenant, step.now)
        shared = column(step.db, f"SELECT id FROM {OF_TENANT} WHERE type = 'shared_state'", present)
        count = f"SELECT count(*) FROM {OF_TENANT} WHERE {STATUS} NOT IN ('revoked', 'purged')"
        after.served = value(step.db, count, present)
    for start in range(0, len(shared), purging.CHUNK):
        with gate.step() as step:
            consequences.publish(step, tenant, shared[start : start + purging.CHUNK])


def _adopt(step: Step, order: Command, page: Revocation) -> None:
    step.emit(replace(page, id=str(step.next_seq(order.tenant))))
    said = {"memory_ids": page.memories, "count": len(page.memories), "strategy": page.strategy}
    step.note(order, "hide", detail=page.cause, target=page.receipt, **said)


def _missed(step: Step, tenant: str, requests: Sequence[Cut | Revocation]) -> set[str]:
    """What requests would have reached, had it not been lost when they were made."""
    roots = {id for request in requests for id in _roots(step, tenant, request)}
    return {each.id for each in lineage.closure(step.db, tenant, roots)}


def _roots(step: Step, tenant: str, request: Cut | Revocation) -> Iterator[str]:
    if isinstance(request, Revocation):
        yield from request.memories if request.receipt else ()
        return
    first, *others = request.marks
    yield from lineage.selected(step.db, tenant, Selector(marks=request.marks))
    # The first mark of a cut may be an id instead.
    named = [first, *(child for _, child in lineage.edges_from(step.db, [first]))]
    yield from lineage.selected(step.db, tenant, Selector(ids=named, marks=others))


def _hide(step: Step, order: Command, ids: set[str], *, tombstone: bool) -> None:
    """One that has only expired is hidden again, or it could be archived."""
    query = """SELECT id FROM unnest(%(ids)s::text[]) AS wanted(id)
               WHERE (SELECT true FROM revoked WHERE id = wanted.id AND cause <> 'expiry' LIMIT 1) IS NULL"""
    fresh = {"tenant": order.tenant, "ids": array(column(step.db, query, {"ids": array(ids)}))}
    purging.hide(step, order, lineage.reached(step.db, BY_ID, fresh), _CAUSE, tombstone=tombstone)


def _pass_deadlines_down(step: Step, tenant: str, changed: Sequence[str]) -> None:
    """Also from a source that has expired since, which the usual way would pass over."""

    def states(ids: object) -> list[State]:
        return memories.states(step.db, BY_ID, "true", {"tenant": tenant, "ids": ids})

    known = {state.id: state for state in states(array(lineage.family(step.db, changed)))}
    for state in inheritance.pass_down(changed, known, step.now):
        consequences.change(step, state, "redate")


def _square_receipts(step: Step, tenant: str) -> None:
    """One goes back if any of its memories is here again, and on if all that it was waiting for is lost."""
    receipts = governance.where(step.db, Receipt, tenant)
    finished = set(ledger.finished(step.db, (each.id for each in receipts)))
    for receipt in receipts:
        if receipt.id in finished and receipt.purged_at is None:
            step.emit(replace(receipt, purged_at=step.now))
        elif receipt.id not in finished and receipt.purged_at is not None:
            step.emit(replace(stages.set_back(receipt), stage="hidden", purged_at=None, removed_at=None))
            step.note(Command(tenant=tenant, case=receipt.case), "receipt", detail="hidden", target=receipt.id)


def _iso(time: int) -> str:
    return moment(time).isoformat(timespec="seconds")
