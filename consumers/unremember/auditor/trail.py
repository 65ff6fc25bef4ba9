"""One tenant's audit trail, read from the topic. Nothing here needs Postgres."""

import secrets
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from itertools import islice

from unremember.auditor import bundle
from unremember.auditor.leaves import Fields, readable
from unremember.auditor.selecting import matcher
from unremember.events import codec, topics
from unremember.events.audit import Checkpoint, Entry, origin_line
from unremember.events.commands import Command, Note, Tick
from unremember.log.reader import Reader
from unremember.model import auditing
from unremember.model.errors import Refused, Unavailable
from unremember.model.keyring import Keyring
from unremember.model.reasons import Reason
from unremember.model.settings import Settings

_WINDOW = 5000
_POLL = 0.02
_UNSIGNED = "This trail has no checkpoint yet, and the gate did not sign one. Check `unremember status`."


class Trail:
    """Each public method puts itself in the trail under `initiator`, before it gives anything.

    `send` is `Sender(settings, keyring).send`. Where the gate does not answer within the request's `wait`, the entry
    stays queued, and the result says that it is not current.
    """

    def __init__(
        self, settings: Settings, keyring: Keyring, send: Callable[[Command], object], tenant: str, initiator: str
    ) -> None:
        self._settings, self._keyring, self._send = settings, keyring, send
        self._tenant, self._initiator = tenant, initiator
        self._partition = topics.partition_of(tenant, settings.partitions)
        self.origin = origin_line(keyring.fingerprint, tenant)

    def export(self, request: auditing.OfTrail) -> Iterator[bytes]:
        """The lines of a bundle, from the first entry to a fresh checkpoint."""
        # A checkpoint lies some way after its last entry. A reader for each kind saves holding what lies between.
        with Reader(self._settings) as first, Reader(self._settings) as second:
            current = self._record(first, auditing.EXPORT.name, request.wait, sign=True)
            self._last_checkpoint(first)
            end = self._bounds(first)[1]
            entries, checkpoints = self._read(first, Entry, 0, end), self._read(second, Checkpoint, 0, end)
            with closing(entries), closing(checkpoints):  # They must let go of the partition before the readers close.
                yield from bundle.lines(self.origin, entries, checkpoints, self._keyring.signing_key, current=current)

    def checkpoint(self, request: auditing.OfTrail) -> auditing.SignedCheckpoint:
        with Reader(self._settings) as reader:
            current = self._record(reader, auditing.CHECKPOINT.name, request.wait, sign=True)
            last = self._last_checkpoint(reader)
        return auditing.SignedCheckpoint(checkpoint=last.note, origin=self.origin, size=last.size, current=current)

    def show(self, request: auditing.LatestEntries) -> auditing.Entries:
        """The latest entries that match. They are not verified."""
        with Reader(self._settings) as reader:
            marker = secrets.token_hex(16)
            current = self._record(reader, auditing.SHOW.name, request.wait, sign=False, marker=marker)
            earlier = (each for each in self._latest(reader) if each.get("id") != marker)
            found = list(islice(filter(matcher(request.where), earlier), request.limit))
        return auditing.Entries(entries=found[::-1], current=current)

    def _record(self, reader: Reader, action: str, wait: float, *, sign: bool, marker: str = "") -> bool:
        """Whether the entry was decided, and signed if asked, in time. The gate decides in order."""
        # The entry itself would found a trail for a tenant whose name was mistyped.
        if self._partition >= self._settings.partitions or not any(self._backwards(reader, Entry)):
            raise Refused(Reason.NOT_FOUND, f"The tenant {self._tenant} has no audit trail. Check its name.")
        marker, deadline = marker or secrets.token_hex(16), time.monotonic() + wait
        start = self._bounds(reader)[1]
        self._send(Note(tenant=self._tenant, request=marker, initiator=self._initiator, action=action))
        for offset, value in self._arriving(reader, Entry, start, deadline):
            if marker.encode() in value:
                start, seq = offset, codec.decode(value, Entry).seq
                break
        else:
            return False
        if not sign:
            return True
        # Only now: a step signs what was committed before it.
        self._send(Tick(tenant=self._tenant, sign=True))
        signed = self._arriving(reader, Checkpoint, start, deadline)
        return any(codec.decode(value, Checkpoint).size > seq for _, value in signed)

    def _last_checkpoint(self, reader: Reader) -> Checkpoint:
        for _, value in self._backwards(reader, Checkpoint):
            with suppress(codec.Undecodable):
                return codec.decode(value, Checkpoint)
        raise Unavailable("gate", _UNSIGNED)

    def _latest(self, reader: Reader) -> Iterator[Fields]:
        for _, leaf in self._backwards(reader, Entry):
            with suppress(codec.Undecodable):  # An export shows it.
                yield readable(leaf)[1]

    def _arriving(
        self, reader: Reader, kind: type[Entry | Checkpoint], start: int, deadline: float
    ) -> Iterator[bundle.Record]:
        while time.monotonic() < deadline:
            end = self._bounds(reader)[1]
            yield from list(self._read(reader, kind, start, end))
            start = max(start, end)
            time.sleep(_POLL)

    def _backwards(self, reader: Reader, kind: type[Entry | Checkpoint]) -> Iterator[bundle.Record]:
        first, end = self._bounds(reader)
        while end > first:
            start = max(first, end - _WINDOW)
            yield from reversed(list(self._read(reader, kind, start, end)))
            end = start

    def _read(
        self, reader: Reader, kind: type[Entry | Checkpoint], start: int, end: int
    ) -> Generator[bundle.Record, None, None]:
        prefix = f"{self._tenant}/{kind.kind}/".encode()
        for batch in reader.read(topics.AUDIT, self._partition, start, end):
            yield from ((each.offset, each.value) for each in batch if each.key and each.key.startswith(prefix))

    def _bounds(self, reader: Reader) -> tuple[int, int]:
        return reader.bounds(topics.AUDIT, self._partition)
