"""Takes replaced, aborted and trimmed records out of Kafka's files.

Nothing leaves a partition's active segment, and a segment rolls only when a record is appended, so each partition is
padded. In a compacted one, all padding has one key: when the first has gone, so has all that was replaced before it.
"""

import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from unremember.engine import borrowing
from unremember.engine.desk import Desk
from unremember.engine.removing import Ends
from unremember.events import topics
from unremember.events.commands import Pad
from unremember.events.topics import Topic
from unremember.log import envelopes, tuning
from unremember.log.appender import Outgoing
from unremember.log.reader import Reader
from unremember.log.segments import Segments
from unremember.model.errors import Misconfigured, Unavailable

# By default a broker looks for segments to delete every five minutes.
_PATIENCE = 660.0
_ROLL_AGAIN = 5.0
_COMMIT_PATIENCE = 60.0


@dataclass
class _Place:
    topic: Topic
    partition: int
    files: Segments | None
    offset: int  # Of a trimmed partition, the cut. Of a compacted one, the first padding.
    tenant: str | None = None  # Of a compacted partition: in whose name the gate pads it.


def scrub(desk: Desk, trimmed: Ends) -> list[str]:
    """Cover all that is replaced by now, or lies below `trimmed`. Gives what could not be done or checked."""
    with Reader(desk.settings) as reader:
        places = _places(desk, reader, trimmed)
        doubts = []
        if not all(place.files for place in places):
            doubts.append("its files cannot be read from here")
        elif tuning.most_replicas(desk.settings) > 1:
            doubts.append("the files of the other replicas cannot be read from here")
        try:
            borrowing.mend(desk)
            with borrowing.borrowed(desk, borrowing.COMPACT, {each.topic.name for each in places if each.tenant}):
                left = _clean(desk, reader, places)
        except Misconfigured:
            return [*doubts, "it declined to change the topics' settings, so no segment was rolled or compacted"]
    if left:
        raise Unavailable(
            "Kafka",
            f"Kafka has not cleaned the topic {left[0].topic.name}, so no receipt has moved. Check that the broker's "
            "log cleaner runs, that min.compaction.lag.ms is 0, and that UNREMEMBER_KAFKA_FILES is its log folder.",
        )
    return doubts


def _places(desk: Desk, reader: Reader, trimmed: Ends) -> list[_Place]:
    def place(topic: Topic, partition: int, offset: int, tenant: str | None = None) -> _Place:
        files = Segments(desk.settings, topic, partition)
        return _Place(topic, partition, files if files.readable else None, offset, tenant)

    compacted = [(topics.RECORDS, each, topics.unknown_tenant(each)) for each in range(desk.settings.partitions)]
    compacted += [(topics.shared(tenant), 0, tenant) for tenant in tuning.sharing_tenants(desk.settings)]
    return [
        *(place(topic, partition, end) for topic, ends in trimmed.items() for partition, end in enumerate(ends)),
        *(place(topic, partition, reader.bounds(topic, partition)[1], by) for topic, partition, by in compacted),
    ]


def _clean(desk: Desk, reader: Reader, places: list[_Place]) -> list[_Place]:
    """Gives the places that were still not clean when patience ran out."""
    token = secrets.token_hex(16).encode()
    compacted = [place for place in places if place.tenant]
    _pad(desk, compacted, token.decode())
    for place in compacted:
        place.offset = _offset_of(reader, place, token)
    deadline, wait = time.monotonic() + _PATIENCE, _ROLL_AGAIN
    while places and time.monotonic() < deadline:
        _roll(desk, places)
        again, wait = min(deadline, time.monotonic() + wait), 2 * wait
        while (places := [each for each in places if not _is_clean(reader, each, token)]) and time.monotonic() < again:
            time.sleep(0.1)
    return places


def _offset_of(reader: Reader, place: _Place, token: bytes) -> int:
    start, deadline = place.offset, time.monotonic() + _COMMIT_PATIENCE
    # A commit is acknowledged a moment before its records can be read.
    while time.monotonic() < deadline:
        for record in chain.from_iterable(reader.read(place.topic, place.partition, start)):
            if token in record.value:
                return record.offset
            start = record.offset + 1
        time.sleep(0.02)
    raise Unavailable("Kafka")


def _roll(desk: Desk, places: Sequence[_Place]) -> None:
    # Only briefly: under load, each append would start a segment and give the cleaner new work without end.
    with borrowing.borrowed(desk, borrowing.ROLL, {place.topic.name for place in places}):
        _pad(desk, places)
        time.sleep(2 * borrowing.ROLL_AFTER_MS / 1000)
        _pad(desk, places)


def _pad(desk: Desk, places: Sequence[_Place], token: str = "") -> None:
    asked = defaultdict(list)
    for place in places:
        if place.tenant:
            asked[place.tenant].append(place.topic.name)
    desk.sender.append(
        Outgoing(each.topic, b"", envelopes.PADDING, partition=each.partition) for each in places if not each.tenant
    )
    desk.order(*(Pad(tenant=tenant, token=token, topics=names) for tenant, names in asked.items()))


def _is_clean(reader: Reader, place: _Place, token: bytes) -> bool:
    if place.tenant is None:
        return place.files is None or place.files.begin_at(place.offset)
    if place.files and not place.files.lack(token, place.offset):
        return False
    return not any(list(reader.read(place.topic, place.partition, place.offset, place.offset + 1)))
