"""Finds the steps that Kafka has left open or aborted at the ends of a gate's topics, and says which of them count.

Kafka's coordinator takes a partition without a leader for a deleted one, and sends it no commit or abort marker. After
a broker's restart, part of a committed step can therefore stay open, and the next marker there decides its fate, even
if that one aborts. So Kafka's verdict is not the last word: a step counts if all of it has reached the log.

A gate seals what does not count before it takes another step. Hence whatever is unreadable at the end of a topic, and
no later than the last whole step, belongs to a step that counts.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple, Self

from unremember.events import topics
from unremember.events.topics import Topic
from unremember.log import tuning
from unremember.log.follower import DEPLOYMENT_KEY
from unremember.log.offsets import Offsets, Place
from unremember.log.reader import Incoming, Reader
from unremember.model.settings import Settings

HEADER = "step"
# The key of a seal: a record that is there only to draw a marker, and to say that what lies before it is settled.
SEAL = b"/padding/closing"


class Stamp(NamedTuple):
    """On a step's last record in each topic: the time of its cursor, and how many records it gave each topic."""

    time: int
    counts: Mapping[str, int]

    def header(self) -> tuple[str, bytes]:
        return HEADER, " ".join([str(self.time), *(f"{name}={n}" for name, n in self.counts.items())]).encode()

    @classmethod
    def of(cls, record: Incoming) -> Self | None:
        text = record.header(HEADER).decode("latin-1")
        time, counts = text.partition(" ")[0], re.findall(r" (\S+)=(\d+)", text)
        return cls(int(time), {name: int(n) for name, n in counts}) if time.isdecimal() and counts else None


class Repair(NamedTuple):
    """One transaction: in each of these places, append the records and then a seal."""

    appends: dict[Place, list[Incoming]]
    commit: bool


class _Tail(NamedTuple):
    settled: Stamp | None  # Of the last record that can be read.
    records: list[Incoming]  # All after it and after the last seal that can be read, without seals.

    def steps(self) -> list[tuple[Stamp, list[Incoming]]]:
        """Those that end here, in order, without the copies that an interrupted repair has made."""
        found: list[tuple[Stamp, list[Incoming]]] = []
        start = 0
        for end, stamp in enumerate(map(Stamp.of, self.records), 1):
            if stamp and not (found and stamp.time <= found[-1][0].time):
                found.append((stamp, self.records[start:end]))
                start = end
        return found

    def has_all_of(self, step: Stamp, name: str) -> bool:
        return step == self.settled or any(each == step and len(its) == step.counts[name] for each, its in self.steps())

    def until(self, time: int) -> list[Incoming]:
        return [record for stamp, records in self.steps() if stamp.time <= time for record in records]


def place_of(topic: Topic, partition: int) -> Place:
    """Where the gate of a partition writes a topic."""
    return topic, partition if topic in topics.FIXED else 0


def places_of(settings: Settings, partition: int) -> list[Place]:
    sharing = tuning.sharing_tenants(settings)
    tenants = (each for each in sharing if topics.partition_of(each, settings.partitions) == partition)
    return [place_of(topic, partition) for topic in (*topics.PROJECTED, *map(topics.shared, tenants))]


def next_repair(settings: Settings, offsets: Offsets, partition: int) -> Repair | None:
    """For the gate of this partition, while it has no transaction under way."""
    places = places_of(settings, partition)
    still_open = offsets.unreadable(places)
    # A committed step ends in a record and its marker. One look at all places spares most of them a closer one.
    lasts = {place: max(0, end - 2) for place, end in offsets.ends_of(places).items() if end}
    with Reader(settings) as settled:
        doubtful = lasts.keys() - settled.with_records({p: at for p, at in lasts.items() if p not in still_open})
        if not doubtful:
            return None
        with Reader(settings, **{"isolation.level": "read_uncommitted"}) as raw:

            @cache
            def tail_of(topic: Topic) -> _Tail:
                place = place_of(topic, partition)
                return _tail(settled, raw, place, still_open.get(place))

            return _plan({place: tail_of(place[0]) for place in doubtful}, still_open, _last_whole(tail_of))


def _last_whole(tail_of: Callable[[Topic], _Tail]) -> int:
    """The time of the last step that counts. Each step ends with its cursor, in `governance`."""
    cursors = tail_of(topics.GOVERNANCE)
    for step, _ in cursors.steps()[::-1]:
        if all(tail_of(topics.named(name)).has_all_of(step, name) for name in step.counts):
            return step.time
    return cursors.settled.time if cursors.settled else 0


def _plan(tails: dict[Place, _Tail], still_open: dict[Place, int], last_whole: int) -> Repair | None:
    counting = {place: tail.until(last_whole) for place, tail in tails.items() if tail.records or place in still_open}
    # A marker ends all that is open in a place. Where a commit would be wrong for any of it, abort and append again.
    spoiled = [
        place
        for place, start in still_open.items()
        if counting[place] != tails[place].records or any(record.offset < start for record in counting[place])
    ]
    if spoiled:
        return Repair({place: [] for place in spoiled}, commit=False)
    appends = {place: [] if place in still_open else records for place, records in counting.items()}
    return Repair(appends, commit=True) if appends else None


def _tail(settled: Reader, raw: Reader, place: Place, open_from: int | None) -> _Tail:
    first, start = raw.bounds(*place)
    start, window = start if open_from is None else open_from, 16
    readable: list[Incoming] = []
    while start > first and all(map(_is_seal, readable)):
        start, end, window = max(first, start - window), start, 4 * window
        readable[:0] = _of_gates(settled.read(*place, start, end))
    last = next((record for record in reversed(readable) if not _is_seal(record)), None)
    rest = _of_gates(raw.read(*place, readable[-1].offset + 1 if readable else first))
    return _Tail(last and Stamp.of(last), [record for record in rest if not _is_seal(record)])


def _of_gates(batches: Iterable[list[Incoming]]) -> list[Incoming]:
    """The deployment is announced outside transactions, so it can be read behind a step that cannot."""
    return [record for batch in batches for record in batch if record.key != DEPLOYMENT_KEY]


def _is_seal(record: Incoming) -> bool:
    return (record.key or b"").endswith(SEAL)
