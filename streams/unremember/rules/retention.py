"""How a memory's deadline is set, and the only ways in which it moves."""

from collections.abc import Sequence

from msgspec.structs import replace

from unremember.events.facts import State
from unremember.model.clock import earliest
from unremember.rules.policy import Case, Terms, strictest


def case_of(state: State) -> Case:
    return Case(state.agent, state.type, state.purpose, state.has_people, frozenset(state.pii_categories))


def binds(source: State, derived: State) -> bool:
    """A summary must not outlive what it summarises. What was extracted from a transcript is meant to."""
    return not (source.type == "transcript" and derived.derivation == "extracted")


def under(state: State, terms: Terms, version: int, sources: Sequence[State]) -> State:
    """The memory with the contract that these terms, its writer's limit and its sources give it."""
    sources = [source for source in sources if binds(source, state)]
    limits = [(state.clock_start + terms.retention, f"policy:{terms.policy_ids[0]}" if terms.policy_ids else "default")]
    limits += [(source.expires_at, f"source:{source.id}") for source in sources]
    if state.own_limit is not None:
        limits.append((state.own_limit, "ttl"))
    expires_at, limited_by = min(limits, key=lambda limit: limit[0])
    return replace(
        state,
        expires_at=expires_at,
        limited_by=limited_by,
        keep_until=_kept_until(state, terms),
        review_by=None if terms.review_every is None else state.clock_start + terms.review_every,
        policy_ids=list(terms.policy_ids),
        policy_version=version,
        legal_basis=terms.legal_basis,
        # The sources' expiry will take this memory along, and a cascade uses the strictest strategy.
        strategy=strictest([terms.strategy, *(source.strategy for source in sources)]),
        archive_for=terms.archive_for,
    )


def redated(state: State, terms: Terms, version: int, sources: Sequence[State], now: int) -> State:
    """After a change of terms: a shorter retention reaches the memory, a longer one only if it had no policy."""
    reaches = not state.policy_ids or state.clock_start + terms.retention < state.expires_at
    if not (terms.policy_ids and reaches) or state.expires_at <= now:
        return replace(state, keep_until=_kept_until(state, terms))
    fresh = under(state, terms, version, sources)
    return replace(fresh, review_by=earliest(state.review_by, fresh.review_by))


def renewed(state: State, terms: Terms, version: int, sources: Sequence[State], ttl: int | None, now: int) -> State:
    """Its clock starts again, within its policy and its sources' deadlines. A legal minimum does not."""
    restarted = replace(state, clock_start=now, own_limit=None if ttl is None else now + ttl)
    return replace(under(restarted, terms, version, sources), keep_until=_kept_until(state, terms))


def _kept_until(state: State, terms: Terms) -> int:
    # No later policy lifts a legal minimum.
    return max(state.keep_until, state.recorded_at + terms.keep_at_least if terms.keep_at_least else 0)
