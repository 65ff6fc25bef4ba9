"""Copies `revocations`, `governance`, `audit` and `purges` to the vault, so that they outlive Kafka."""

import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from unremember.engine.desk import Desk
from unremember.engine.sending import Sender
from unremember.events import topics
from unremember.events.governance import Deployment
from unremember.log.follower import checked_deployment
from unremember.log.reader import Reader
from unremember.model.errors import Misconfigured, Unavailable, UnrememberError
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.store import layout
from unremember.store.database import Database, connect
from unremember.vault.mirrored import TOPICS, Copied, Log, Place, Segment, Strand, end_of, mark_whole, reaches
from unremember.vault.open import open_vault
from unremember.vault.vault import Vault

_MERGE_BELOW = 2 * 2**20
_LARGEST = 16 * 2**20
_GRACE = 5.0
_TRUST_FOR = 60.0  # Seconds after which an idle mirror is looked at again, in case the vault has lost it.


@dataclass
class _Known:
    instance: str
    vault: Vault
    log: Log
    stored: dict[int, tuple[Place, float]] = field(default_factory=dict)


_known: WeakKeyDictionary[Database, _Known] = WeakKeyDictionary()
_turn = threading.Lock()  # Only saves work: callers in several processes are safe as well.


def mirror(desk: Desk) -> bool:
    """On return the vault holds every step that a gate had finished at the call. Says whether it wrote.

    When idle it costs one query. Raises Unavailable while a gate is catching up.
    """
    instance, log_id, partitions = layout.standing(desk.db)
    if len(partitions) != desk.settings.partitions or not all(each.ready for each in partitions):
        raise Unavailable("gate", "A gate is still catching up. Try again soon.")
    known = _known.get(desk.db)
    if known is None or known.instance != instance:
        log = log_of(checked_deployment(desk.settings, desk.keyring))
        if log.id != log_id:
            raise Unavailable("gate", "Postgres was built from another Kafka log. Run `unremember rebuild`.")
        known = _known[desk.db] = _Known(instance, open_vault(desk.settings, desk.keyring), log)
    wrote = False
    with _turn:
        differed = False
        for each in partitions:
            end = tuple(each.offsets.get(topic.name, 0) for topic in TOPICS)
            stored, checked = known.stored.get(each.partition, (None, 0.0))
            if stored == end and time.monotonic() < checked + _TRUST_FOR:
                continue
            strand = Strand(known.vault, known.log, each.partition)
            chain = strand.chain()
            if end_of(chain) != end:
                differed = True
                wrote |= extend(strand, chain, desk.reader, each.partition, end, each.time)
            known.stored[each.partition] = (end, time.monotonic())
        if differed:
            mark_whole(known.vault, known.log)
    return wrote


def mirror_last(settings: Settings, keyring: Keyring, sender: Sender) -> None:
    """For a janitor that is being stopped: a planned stop should leave nothing unmirrored, and never hang."""

    def attempt() -> None:
        with suppress(UnrememberError), closing(connect(settings, "unremember-mirroring")) as db:
            mirror(Desk(settings, keyring, db, sender))

    thread = threading.Thread(target=attempt, name="last mirroring", daemon=True)
    thread.start()
    thread.join(_GRACE)


def log_of(deployment: Deployment) -> Log:
    return Log(deployment.fingerprint, deployment.generation, deployment.log, deployment.partitions)


def ends(reader: Reader, partition: int) -> Place:
    return tuple(reader.bounds(topic, partition)[1] for topic in TOPICS)


def extend(strand: Strand, chain: Sequence[Segment], reader: Reader, partition: int, end: Place, at: int) -> bool:
    """Bring a strand up to `end`, where a step ended at the time `at`. Says whether it wrote."""
    reached = end_of(chain)
    if not reaches(end, reached) and not reaches(ends(reader, partition), reached):
        raise Misconfigured("The vault's mirror is ahead of Kafka: Kafka has lost data. Restore a backup.")
    if reaches(reached, end):
        return False
    end = tuple(map(max, end, reached))
    start = _start(chain, end)
    place, size = list(start), 0
    records: dict[object, Copied] = {}
    for index, topic in enumerate(TOPICS):
        for batch in filter(None, reader.read(topic, partition, start[index], end[index])):
            for record in batch:
                identity = record.offset if topic is topics.AUDIT else record.key
                records[identity] = Copied(index, record.offset, record.key or b"", record.value)
                size += len(record.value)
            place[index] = batch[-1].offset + 1
            if size > _LARGEST and tuple(place) != end:
                strand.add(start, tuple(place), 0, sorted(records.values()))
                start, size, records = tuple(place), 0, {}
        place[index] = end[index]
    strand.add(start, end, at, sorted(records.values()))
    return True


def _start(chain: Sequence[Segment], end: Place) -> Place:
    """Small segments are read again and replaced by one, each time that they have doubled, so few are ever kept."""
    start, size = end_of(chain), 0
    for segment in reversed(chain):
        size += segment.size
        if size > _MERGE_BELOW or sum(segment.end) - sum(segment.start) > 2 * (sum(end) - sum(start)):
            break
        start = tuple(map(min, start, segment.start))
    return start
