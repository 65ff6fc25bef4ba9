"""What follows when memories change: keys are settled, descendants follow, and shared state is published."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from unremember.engine.step import Step
from unremember.events.audit import Entry
from unremember.events.facts import SharedValue, State
from unremember.model.clock import earliest
from unremember.rules import conflicts, inheritance
from unremember.store import lineage, memories
from unremember.store.gates import USABLE


def terms_of(state: State) -> dict[str, Any]:
    """What an audit entry says of a memory."""
    return {
        "memory_id": state.id,
        "revision": state.revision,
        "checksum": state.checksum,
        "policy_ids": state.policy_ids,
        "policy_version": state.policy_version,
        "strategy": state.strategy,
        "pii_categories": state.pii_categories,
        "agent": state.agent,
        "pipeline": state.pipeline,
        "purpose": state.purpose,
    }


def change(step: Step, state: State, action: str, detail: str | None = None) -> None:
    """Store a new state that no one asked for by name, with its audit entry."""
    step.emit(state)
    step.record(Entry(tenant=state.tenant, action=action, detail=detail, **terms_of(state)))


def settle(step: Step, tenant: str, slots: Sequence[str]) -> None:
    """Work out again which values of these keys hold."""
    values: dict[str | None, list[State]] = defaultdict(list)
    for state in memories.in_slots(step.db, tenant, slots, step.now) if slots else ():
        if not state.replaceable:
            values[state.slot].append(state)
    before = [state for group in values.values() for state in group]
    store_settled(step, tenant, before, [new for group in values.values() for new in conflicts.settle(group, step.now)])


def store_settled(step: Step, tenant: str, before: Iterable[State], after: Iterable[State]) -> None:
    was = {state.id: state for state in before}
    moved = []
    for state in after:
        if state.superseded_at != was[state.id].superseded_at:
            change(step, state, "supersede", None if state.superseded_at else "withdrawn")
            moved.append(state.id)
        elif state != was[state.id]:
            change(step, state, "conflict", None if (state.conflicted_until or 0) > step.now else "ended")
    pass_down(step, tenant, moved)


def outdate(step: Step, tenant: str, revised: Sequence[State]) -> None:
    """What was derived from an earlier revision is stale."""
    children = {child for _, child in lineage.edges_from(step.db, (state.id for state in revised))}
    for child in memories.living_by_id(step.db, tenant, children, step.now).values() if children else ():
        if (child.stale_at or step.now + 1) > step.now:
            change(step, replace(child, stale_at=earliest(child.stale_at, step.now)), "stale")
    if children or any(state.derived_from for state in revised):
        pass_down(step, tenant, [state.id for state in revised], themselves=True)


def pass_down(step: Step, tenant: str, ids: Sequence[str], *, themselves: bool = False) -> None:
    """Let the descendants of these memories take over their earlier deadlines, and go stale with them."""
    if not ids:
        return
    heirs = set(lineage.family(step.db, [child for _, child in lineage.edges_from(step.db, ids)]))
    if themselves:
        heirs.update(ids)
    if not heirs:
        return
    known = memories.living_by_id(step.db, tenant, heirs, step.now)
    sources = {source for state in known.values() for source in state.derived_from} - known.keys()
    known |= memories.living_by_id(step.db, tenant, sources, step.now)
    for state in inheritance.pass_down(heirs, known, step.now):
        change(step, state, "stale" if state.stale_at != known[state.id].stale_at else "redate")
    publish(step, tenant, [id for id, state in known.items() if state.type == "shared_state" and id in heirs])


def publish(step: Step, tenant: str, ids: Sequence[str]) -> None:
    """Bring `shared.<tenant>` in step with these memories: each one's value if it may be served, else a marker."""
    everyone = step.keyring.marker(tenant).scope(None)
    for found in memories.by_id(step.db, tenant, ids, step.now).values() if ids else ():
        state, body = found.state, found.body
        if state.type != "shared_state" or state.scope != everyone or state.slot is None:
            continue
        if body is None or found.status not in USABLE:
            step.emit(SharedValue.removal(tenant, state.id))
            continue
        contract = ("tenant", "id", "revision", "purpose", "origin", "policy_ids", "strategy", "pii_categories")
        step.emit(
            SharedValue(
                key=body.key or "",
                content=body.content,
                content_is_json=body.content_is_json,
                expires_at=min(time for time in (state.expires_at, state.valid_to, state.stale_at) if time is not None),
                **{name: getattr(state, name) for name in contract},
            )
        )
