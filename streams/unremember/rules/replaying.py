"""What becomes of a backup's memory, given the audit entries that were recorded about it afterwards.

The entries hold no content, so what they replaced cannot be brought up to date. It is withheld instead.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from unremember.events.audit import Entry
from unremember.events.facts import Remnant, State
from unremember.events.views import Doomed
from unremember.model.clock import earliest
from unremember.rules import purging, retention
from unremember.rules.policy import Policies

ACTIONS = {
    *("correct", "replace", "purge_revisions", "supersede", "stale"),
    *("renew", "redate", "reassign", "archive", "purge", "discard"),
}


class Replayed(NamedTuple):
    left: State | Remnant | None
    rewritten: bool = False  # It has a later revision, which is lost.
    unwanted: bool = False  # And the revision in the backup was to be destroyed.


def replay(
    state: State, entries: Sequence[Entry], version_at: Callable[[int], int], policies: Callable[[int], Policies]
) -> Replayed:
    """`entries` are in order. `version_at` says which policies were in force at a time, and `policies` gives them."""
    rewritten = unwanted = False
    for entry in entries:
        match entry.action:
            case "correct" | "replace" | "purge_revisions" if (entry.revision or 0) > state.revision:
                rewritten, unwanted = True, unwanted or entry.action != "correct"
                state = replace(state, stale_at=earliest(state.stale_at, entry.at))
            case "purge_revisions":
                state = replace(state, stored_from=state.wanted_from)
            case "supersede":
                # When its successor took effect is lost, so it counts as superseded since it was known to be.
                state = replace(state, superseded_at=None if entry.detail else earliest(state.superseded_at, entry.at))
            case "stale":
                state = replace(state, stale_at=earliest(state.stale_at, entry.at))
            case "renew" if entry.due is not None:
                state = replace(state, expires_at=entry.due, clock_start=entry.at, own_limit=None)
            case "redate":
                # A large change is still under way when the next one comes.
                for version in sorted({entry.policy_version or 0, version_at(entry.at)}):
                    state = _redated(state, policies(version), version, entry.at)
            case "reassign":
                state = replace(state, review_by=entry.at)
            case "archive":
                state = replace(state, phase="archived", strategy=entry.strategy or state.strategy)
            case "purge" if state.phase != "live" or state.strategy == "archive_then_delete":
                state = replace(state, phase="discarding")
            case "purge" | "discard":
                return Replayed(_remnant(state, entry))
    return Replayed(state, rewritten, unwanted)


def _remnant(state: State, entry: Entry) -> Remnant | None:
    """What that purge left."""
    order = Doomed(
        state, "discard", entry.at, (entry.detail or "").split(", "), [entry.strategy or state.strategy], [], False
    )
    return next((fact for fact in purging.purge(order, entry.at, 0, {}) if isinstance(fact, Remnant)), None)


def _redated(state: State, policies: Policies, version: int, at: int) -> State:
    fresh = retention.redated(state, policies.terms(retention.case_of(state)), version, (), at)
    if fresh.expires_at > state.expires_at and state.limited_by.startswith("source:"):
        return replace(fresh, expires_at=state.expires_at, limited_by=state.limited_by)
    return fresh
