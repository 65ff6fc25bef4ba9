"""What a change to a memory does to those derived from it, and when the edges between them may go."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from unremember.events.facts import State
from unremember.model.clock import earliest
from unremember.rules.policy import strictest
from unremember.rules.retention import binds


def outdated_at(state: State, sources: Sequence[State]) -> int | None:
    """An update that was derived from the value before it is not outdated by taking that value's place."""
    succession = (state.slot, state.valid_from)
    replaced = (each.superseded_at for each in sources if (each.slot, each.superseded_at) != succession)
    return earliest(*replaced, *(source.stale_at for source in sources))


def pass_down(descendants: Collection[str], known: Mapping[str, State], now: int) -> list[State]:
    """Those descendants whose deadline or staleness changes. `known` holds them and their living sources."""
    states = dict(known)
    ordered = sorted((id for id in descendants if id in states), key=lambda id: states[id].seq)
    for id in ordered:
        # A successor that was forgotten before it took effect no longer makes anything stale.
        if (states[id].stale_at or 0) > now:
            states[id] = replace(states[id], stale_at=None)
    moved = True
    while moved:  # One pass does it, unless a replaced value has gained a source that is younger than itself.
        moved = False
        for id in ordered:
            heir = _inherit(states[id], [states[source] for source in states[id].derived_from if source in states])
            moved |= heir != states[id]
            states[id] = heir
    return [states[id] for id in ordered if states[id] != known[id]]


def _inherit(state: State, sources: Sequence[State]) -> State:
    state = replace(state, stale_at=earliest(state.stale_at, outdated_at(state, sources)))
    for source in sources:
        if source.expires_at < state.expires_at and binds(source, state):
            strategy = strictest([state.strategy, source.strategy])
            state = replace(state, expires_at=source.expires_at, limited_by=f"source:{source.id}", strategy=strategy)
    return state


def childless(purged: Iterable[str], edges: Iterable[tuple[str, str]]) -> set[str]:
    """The purged memories through which no path leads to anything else. `edges` are those that leave them."""
    free = set(purged)
    sources: dict[str, list[str]] = defaultdict(list)
    for source, derived in edges:
        sources[derived].append(source)
    needed = [derived for derived in sources if derived not in free]
    while needed:
        for source in sources.get(needed.pop(), ()):
            if source in free:
                free.remove(source)
                needed.append(source)
    return free
