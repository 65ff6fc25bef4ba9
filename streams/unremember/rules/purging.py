"""What a purge removes, and what it leaves: a tombstone, a content-free row, or an archive."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from unremember.events.facts import Body, Fact, Remnant, State, Tombstone
from unremember.events.views import Doomed
from unremember.rules.policy import strictest

_ARCHIVE = "archive_then_delete"


def strategy_of(doomed: Doomed) -> str:
    strategy = strictest([doomed.state.strategy, *doomed.strategies])
    # An archive is made on expiry alone. Asked to forget, such a memory leaves a content-free row.
    return "soft_delete" if strategy == _ARCHIVE and doomed.work != "archive" else strategy


def purge(doomed: Doomed, now: int, tombstones_last: int, ended: Mapping[str, int]) -> Iterator[Fact]:
    """The next step for one memory, given its `endings`. For work in the vault, the janitor has done its part."""
    state = doomed.state
    if state.phase == "live":
        yield from without_revisions(state, state.revision + 1)
    if doomed.work != "discard":
        for mark in tombstones(doomed):
            yield Tombstone(tenant=state.tenant, id=mark, at=ended[mark], until=now + tombstones_last)
    if doomed.work == "archive":
        yield replace(state, phase="archived")
    elif doomed.work == "purge" and _may_have_an_archive(doomed):
        yield replace(state, phase="discarding")
    else:
        yield State.removal(state.tenant, state.id)
        # A transcript always leaves its row, which records whether it was extracted in time.
        if strategy_of(doomed) == "soft_delete" or state.type == "transcript":
            yield Remnant(
                turn=state.turn and ("extracted" if state.turn == "extracted" else "expired"),
                purged_at=now,
                cause=doomed.causes[0],
                **{name: getattr(state, name) for name in _LEFT},
            )


_LEFT = ("tenant", "id", "type", "agent", "purpose", "policy_ids", "recorded_at")


def without_revisions(state: State, below: int) -> Iterator[Fact]:
    for revision in range(state.stored_from, below):
        yield Body.removal(state.tenant, f"{state.id}/{revision}")


def tombstones(doomed: Doomed) -> list[str]:
    """The marks of what may not be learned again. The exceptions keep ordinary work from being refused."""
    state = doomed.state
    superseded = state.superseded_at is not None and state.superseded_at <= doomed.at
    if not doomed.tombstone or superseded or state.replaceable:
        return []
    if state.type in ("shared_state", "checkpoint", "transcript"):
        return []
    if state.type == "episodic" and set(doomed.causes) == {"expiry"}:
        return [] if state.episode is None else [state.episode]
    return state.echoes


def endings(written: Iterable[Tombstone], doomed: Iterable[Doomed]) -> dict[str, int]:
    """For each mark, from when on the person's own statement is a new one. The sweeps' order and delay do not count."""
    ended = {each.id: each.at for each in written}
    for each in doomed:
        at = min(each.at, each.state.expires_at) if set(each.causes) == {"expiry"} else each.at
        for mark in tombstones(each):
            ended[mark] = max(at, ended.get(mark, at))
    return ended


def _may_have_an_archive(doomed: Doomed) -> bool:
    # The janitor may have written it already, although the gate has not heard so yet.
    return doomed.state.phase == "archived" or (doomed.state.strategy == _ARCHIVE and "expiry" in doomed.causes)
