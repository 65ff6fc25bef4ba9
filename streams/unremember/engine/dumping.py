"""Reads the current state of one partition's memories out of Kafka and into the vault, without holding any text."""

from collections.abc import Iterator

from unremember.events import codec, topics
from unremember.events.facts import Body, Lineage, Remnant, Removed, State
from unremember.log.reader import Incoming, Reader
from unremember.vault import dumps
from unremember.vault.dumps import Parts, Share
from unremember.vault.vault import Vault

TOPICS = (topics.RECORDS, topics.LINEAGE)

_STATE, _BODY = State.kind.encode(), Body.kind.encode()
_KINDS = {_STATE, _BODY, Remnant.kind.encode(), Lineage.kind.encode()}


class Overtaken(Exception):
    """Compaction dropped a record in favour of one that lies beyond the end. Try again with a later end."""


def dump(reader: Reader, vault: Vault, id: str, partition: int, offsets: dict[str, int], time: int) -> Share:
    """`offsets` are where a step ended. The first pass finds each key's last record, and the second copies those."""
    folder = f"{id}/{partition}"
    dumps.delete(vault, folder)
    contracts, bodies = Parts(vault, f"{folder}/contracts"), Parts(vault, f"{folder}/bodies")
    memories = 0
    for topic in TOPICS:
        wanted = _current(_records(reader, topic, partition, offsets))
        for key, kind, record in _records(reader, topic, partition, offsets):
            if wanted.get(key) == record.offset:
                del wanted[key]
                (bodies if kind == _BODY else contracts).add(key, record.value)
                memories += kind == _STATE
        if wanted:
            raise Overtaken
    contracts.flush()
    bodies.flush()
    return Share(time, offsets, memories, contracts.names, bodies.names, contracts.size + bodies.size)


def _records(
    reader: Reader, topic: topics.Topic, partition: int, offsets: dict[str, int]
) -> Iterator[tuple[bytes, bytes, Incoming]]:
    for batch in reader.read(topic, partition, 0, offsets.get(topic.name, 0)):
        for record in batch:
            if record.key and (kind := record.key.partition(b"/")[2].partition(b"/")[0]) in _KINDS:
                yield record.key, kind, record


def _current(records: Iterator[tuple[bytes, bytes, Incoming]]) -> dict[bytes, int]:
    """By key, the offset of each record that belongs in a backup."""
    last: dict[bytes, int] = {}
    stored: dict[bytes, tuple[int, int, bool]] = {}  # By state: its revisions, and whether it is a transcript.
    for key, kind, record in records:
        if is_removal(record.value):
            last.pop(key, None)
            stored.pop(key, None)
            continue
        last[key] = record.offset
        if kind == _STATE:
            state = codec.decode(record.value, State)
            end = state.revision + 1 if state.phase == "live" else 0
            stored[key] = state.stored_from, end, state.type == "transcript"
    unclaimed = sum(b"/%s/" % _BODY in key for key in last)
    for key, (first, end, is_transcript) in stored.items():
        tenant, _, id = key.split(b"/")
        bodies = [b"%s/%s/%s/%d" % (tenant, _BODY, id, revision) for revision in range(first, end)]
        if not all(body in last for body in bodies):
            raise Overtaken
        unclaimed -= len(bodies)
        for each in (key, *bodies) if is_transcript else ():
            del last[each]
    if unclaimed:
        raise Overtaken
    return last


def is_removal(value: bytes) -> bool:
    try:
        codec.decode(value, Removed)  # Another kind is told by its header, without being read.
    except codec.Undecodable:
        return False
    return True
