"""Which values of one key supersede or contradict each other. The order of arrival plays no part."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec.structs import replace

from unremember.events.facts import State
from unremember.model.clock import FOREVER, earliest
from unremember.model.vocabulary import RANK


def settle(values: Iterable[State], now: int) -> list[State]:
    """The living values of one key, each with when it is superseded and until when it is contradicted."""
    by_time = sorted(values, key=lambda state: (state.valid_from, state.id))
    moments = [list(group) for _, group in groupby(by_time, key=lambda state: state.valid_from)]
    return _contradicted(_superseded(moments, now))


def is_current(state: State, now: int) -> bool:
    return state.valid_from <= now < _end(state)


def in_favour_of(winner: State, values: Sequence[State], now: int) -> list[State]:
    """Someone has decided: every other current value that differs from the winner is superseded from now on."""
    return settle((replace(each, superseded_at=now) if rivals(each, winner, now) else each for each in values), now)


def rivals(one: State, other: State, now: int) -> bool:
    return one.checksum != other.checksum and is_current(one, now) and is_current(other, now)


def _superseded(moments: list[list[State]], now: int) -> list[list[State]]:
    next_start: dict[int, int] = {}  # For each rank, when the next value of that rank takes effect.
    settled = []
    for group in reversed(moments):
        top = max(RANK[state.origin] for state in group)
        marked = []
        for state in group:
            rank = RANK[state.origin]
            by_later = earliest(*(start for other, start in next_start.items() if other >= rank))
            # What has been superseded stays so, even when its successor is forgotten.
            already = state.superseded_at if state.superseded_at is not None and state.superseded_at <= now else None
            at = earliest(by_later, already, state.valid_from if rank < top else None)
            marked.append(replace(state, superseded_at=at))
        settled.append(marked)
        next_start |= {RANK[state.origin]: state.valid_from for state in group}
    return settled[::-1]


def _contradicted(moments: list[list[State]]) -> list[State]:
    standing: list[State] = []
    settled = []
    for group in moments:
        standing = [state for state in (*standing, *group) if _end(state) > group[0].valid_from]
        for state in group:
            ends = [
                _end(other)
                for other in standing
                if other.checksum != state.checksum and RANK[other.origin] >= RANK[state.origin]
            ]
            settled.append(replace(state, conflicted_until=max(ends, default=None)))
    return settled


def _end(state: State) -> int:
    return min(end for end in (state.superseded_at, state.valid_to, FOREVER) if end is not None)
