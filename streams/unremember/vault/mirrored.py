"""How the mirror lies in the vault: for each log and partition, a chain of segments and a head that names its end."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from unremember.events import topics
from unremember.model.errors import Misconfigured
from unremember.vault.folders import MIRROR
from unremember.vault.vault import Vault

# With the tombstones, since a backup cannot hold those of what was learned and forgotten after it.
TOPICS = (topics.AUDIT, topics.REVOCATIONS, topics.GOVERNANCE, topics.PURGES)

Place = tuple[int, ...]  # An offset in each of TOPICS.
BEGINNING: Place = (0,) * len(TOPICS)


class Copied(NamedTuple):
    topic: int  # Its index in TOPICS.
    offset: int
    key: bytes
    value: bytes


class Segment(NamedTuple):
    """The records from `start` up to `end`. Of a compacted topic it holds only each key's last."""

    start: Place
    end: Place
    time: int  # The gate's clock at `end`; 0 if that is in the middle of a step, and more must follow.
    size: int

    @property
    def name(self) -> str:
        return "-".join([*(".".join(map(str, place)) for place in (self.start, self.end)), *map(str, self[2:])])

    @classmethod
    def named(cls, name: str) -> "Segment":
        start, end, time, size = name.split("-")
        return cls(tuple(map(int, start.split("."))), tuple(map(int, end.split("."))), int(time), int(size))


class Log(NamedTuple):
    """One generation of one keyring's topics. No log ever writes under another's name."""

    fingerprint: str
    generation: int
    id: str
    partitions: int

    @property
    def name(self) -> str:
        return f"{self.fingerprint}/{self.generation}-{self.id}-{self.partitions}"


def logs(vault: Vault, fingerprint: str) -> list[Log]:
    found = {tuple(name.split("/")[1].split("-")) for name in vault.names(MIRROR, f"{fingerprint}/")}
    return sorted(Log(fingerprint, int(generation), id, int(partitions)) for generation, id, partitions in found)


def is_whole(vault: Vault, log: Log) -> bool:
    """Whether every partition was stored at least once. From then on, one that is absent has gone missing."""
    return vault.get(MIRROR, f"{log.name}/whole") is not None


def mark_whole(vault: Vault, log: Log) -> None:
    if not is_whole(vault, log):
        vault.put(MIRROR, f"{log.name}/whole", b"whole")


def reaches(place: Place, other: Place) -> bool:
    return all(ours >= theirs for ours, theirs in zip(place, other, strict=True))


def end_of(chain: Sequence[Segment]) -> Place:
    return tuple(map(max, zip(BEGINNING, *(segment.end for segment in chain), strict=True)))


class Strand:
    """One partition of one log. A segment goes only once another contains it, so writers cannot harm each other."""

    def __init__(self, vault: Vault, log: Log, partition: int) -> None:
        self._vault, self._folder = vault, f"{log.name}/{partition}/"

    def chain(self) -> list[Segment]:
        """Segments that lead without a gap from the beginning to the end of a step, as far as any do."""
        chain: list[Segment] = []
        place = BEGINNING
        for segment in sorted(self._segments(), key=lambda each: (sum(each.start), -sum(each.end))):
            if reaches(place, segment.start) and not reaches(place, segment.end):
                chain.append(segment)
                place = tuple(map(max, place, segment.end))
        while chain and not chain[-1].time:
            chain.pop()
        return chain

    def head(self) -> Segment | None:
        """The last segment that was reported as stored. It shows when the end of a chain has gone missing."""
        stored = self._vault.get(MIRROR, self._folder + "head")
        return None if stored is None else Segment.named(stored.decode())

    def add(self, start: Place, end: Place, time: int, records: Iterable[Copied]) -> None:
        data = msgspec.msgpack.encode(list(records))
        added = Segment(start, end, time, len(data))
        self._vault.put(MIRROR, self._folder + added.name, data)
        if time:
            self._vault.put(MIRROR, self._folder + "head", added.name.encode())
            within = [each for each in self._segments() if reaches(each.start, start) and reaches(end, each.end)]
            self._vault.delete(MIRROR, [self._folder + each.name for each in within if each[:2] != added[:2]])

    def drop_damaged(self) -> None:
        """Only while Kafka still has the log: the gap is then filled from there."""
        for segment in self._segments():
            try:
                self._vault.get(MIRROR, self._folder + segment.name)
            except Misconfigured:
                self._vault.delete(MIRROR, [self._folder + segment.name])

    def records(self, *, required: bool) -> Iterator[Copied]:
        """All that it holds, each topic in order. Raises Misconfigured if any of it is missing or damaged."""
        place, head = BEGINNING, self.head()
        for _ in range(10):  # While its log still runs, segments are replaced by longer ones.
            for segment in self.chain():
                if not reaches(place, segment.end):
                    if (data := self._vault.get(MIRROR, self._folder + segment.name)) is None:
                        break
                    found = msgspec.msgpack.decode(data, type=list[Copied])
                    yield from (record for record in found if record.offset >= place[record.topic])
                    place = tuple(map(max, place, segment.end))
            else:
                if reaches(place, head.end) if head else not required:
                    return
        raise Misconfigured(
            f"Part of the ledger is missing from the vault's {MIRROR.name}/{self._folder}, so forgotten memories "
            "could return. Nothing was changed. Put back a whole copy of that folder."
        )

    def _segments(self) -> list[Segment]:
        names = (name.removeprefix(self._folder) for name in self._vault.names(MIRROR, self._folder))
        return [Segment.named(name) for name in names if name.count("-") == 3]
