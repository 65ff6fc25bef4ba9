"""Finds a step whose transaction Kafka has left open on some topics, and works out how it ended.

Kafka's coordinator takes a partition without a leader for a deleted one, and sends it no commit or abort marker. After
a broker's restart, part of a step can therefore stay unreadable for good, and with it all that follows on that topic.
"""

from collections.abc import Collection
from typing import NamedTuple, Self

from unremember.events import codec, topics
from unremember.events.governance import Cursor
from unremember.events.topics import Topic
from unremember.log import tuning
from unremember.log.offsets import Offsets, Place
from unremember.log.reader import Incoming, Reader
from unremember.model.errors import Misconfigured
from unremember.model.settings import Settings

HEADER = "step"
# The key of a record that is there only to draw a marker.
CLOSING = b"/padding/closing"
_LAST = 100  # Offsets at the end of a topic among which its last record lies. The others are markers.


class Stamp(NamedTuple):
    """On a step's last record in each topic: the time of its cursor, and every topic that it wrote."""

    time: int
    names: Collection[str]

    def header(self) -> tuple[str, bytes]:
        return HEADER, " ".join([str(self.time), *self.names]).encode()

    @classmethod
    def of(cls, record: Incoming) -> Self | None:
        time, *names = record.header(HEADER).decode("latin-1").split(" ")
        return cls(int(time), names) if time.isdecimal() else None


class Hanging(NamedTuple):
    places: list[Place]
    committed: bool


def place_of(topic: Topic, partition: int) -> Place:
    """Where the gate of a partition writes a topic."""
    return topic, partition if topic in topics.FIXED else 0


def find(settings: Settings, offsets: Offsets, partition: int) -> Hanging | None:
    """For the gate of this partition, while it has no transaction under way."""
    tenants = (each for each in tuning.sharing_tenants(settings) if _serves(settings, partition, each))
    places = [place_of(topic, partition) for topic in (*topics.PROJECTED, *map(topics.shared, tenants))]
    if not (stuck := offsets.unreadable(places)):
        return None
    with Reader(settings) as settled, Reader(settings, **{"isolation.level": "read_uncommitted"}) as raw:
        evidence = _Evidence(settled, raw, partition, stuck)
        fates = {fate for place, start in stuck.items() for fate in evidence.fates(place, start)}
    if len(fates) > 1:
        raise Misconfigured(
            f"Kafka has left a committed and an aborted transaction open as one, in partition {partition}, which "
            "therefore serves nothing. Restore a backup onto empty topics."
        )
    return Hanging(list(stuck), False not in fates)


def _serves(settings: Settings, partition: int, tenant: str) -> bool:
    return topics.partition_of(tenant, settings.partitions) == partition


class _Evidence:
    def __init__(self, settled: Reader, raw: Reader, partition: int, stuck: dict[Place, int]) -> None:
        self._settled, self._raw, self._partition, self._stuck = settled, raw, partition, stuck
        key = f"{topics.SYSTEM_TENANT}/{Cursor.kind}/{partition}".encode()
        self._committed_until = 0
        for batch in settled.read(topics.GOVERNANCE, partition):
            if cursors := [record for record in batch if record.key == key]:
                self._committed_until = codec.decode(cursors[-1].value, Cursor).time

    def fates(self, place: Place, start: int) -> set[bool]:
        """For each step that is open here, whether it was committed. One that breaks off was not."""
        records = self._records(place, start)
        stamps = [Stamp.of(record) for record in records]
        fates = {stamp.time <= self._committed_until or self._is_whole(stamp) for stamp in stamps if stamp}
        return fates | {False} if stamps and stamps[-1] is None else fates

    def _is_whole(self, stamp: Stamp) -> bool:
        """Whether all of the latest step is there, and none of it aborted. Then committing it is right either way."""
        for name in stamp.names:
            place = place_of(topics.named(name), self._partition)
            last = self._records(place, self._raw.bounds(*place)[1] - _LAST)[-1:]
            if [Stamp.of(record) for record in last] != [stamp]:
                return False
            offset = last[0].offset
            if offset < self._stuck.get(place, offset + 1) and not any(self._settled.read(*place, offset, offset + 1)):
                return False
        return True

    def _records(self, place: Place, start: int) -> list[Incoming]:
        found = (record for batch in self._raw.read(*place, start) for record in batch)
        return [record for record in found if not (record.key or b"").endswith(CLOSING)]
