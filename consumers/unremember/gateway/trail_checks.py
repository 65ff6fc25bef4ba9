"""Checks a tenant's audit topic against its signed checkpoints: in the background, and each entry once."""

import threading
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from unremember.auditor.findings import span
from unremember.events import codec, topics
from unremember.events.audit import Checkpoint, Entry, origin_line
from unremember.events.governance import Tree
from unremember.gateway.links import Links
from unremember.log.reader import Reader
from unremember.model import clock, notes
from unremember.model.errors import Unavailable
from unremember.model.merkle import Frontier
from unremember.model.oversight import Trail

# A checkpoint follows its last entry within one step of the gate, and no step makes this many.
_LAG = 100_000
_AFRESH_AFTER = clock.DAY


class Check:
    """One pass over a trail, which goes on from where it stopped."""

    def __init__(self, origin: str, public_key: str) -> None:
        self.began_at = clock.now()
        self.checked_at: int | None = None
        self.verified = 0
        self.checkpoint: str | None = None
        self.problem: str | None = None
        self.offset = 0
        self._origin, self._key = origin, public_key
        self._tree = Frontier()
        self._unsigned: deque[bytes] = deque()
        self._rested = 0.0

    def rest(self) -> None:
        """Leave the interpreter to the threads that answer calls for as long as this one has just had it."""
        time.sleep(min(max(time.thread_time() - self._rested, 0), 0.05))
        self._rested = time.thread_time()

    def take_entry(self, leaf: bytes) -> None:
        self._unsigned.append(leaf)
        if len(self._unsigned) > _LAG:
            self._tree.append(self._unsigned.popleft())

    def take_checkpoint(self, value: bytes) -> None:
        """Raises ValueError unless our key signed it, over exactly the entries that were taken."""
        note = codec.decode(value, Checkpoint).note
        signed = notes.parse_checkpoint(notes.open_note(note, self._key))
        while self._unsigned and self._tree.size < signed.size:
            self._tree.append(self._unsigned.popleft())
            if self._tree.size % 1000 == 0:
                self.rest()
        if signed != (self._origin, self._tree.size, self._tree.root()):
            raise ValueError(
                f"What was signed is not what the log now holds for {span(self.verified, signed.size - 1)}."
            )
        self.verified, self.checkpoint = signed.size, note


class TrailChecks:
    """Safe to share between threads."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._key = notes.public_key_of(links.keyring.signing_key)
        self._checks: dict[str, tuple[Check, Future[None]]] = {}
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(2, "trail-check")

    def of(self, tree: Tree, *, afresh: bool) -> Trail:
        """What is known now. If more has been signed since, it is checked for the next caller."""
        with self._lock:
            check, run = self._checks.get(tree.tenant, (None, None))
            idle = run is None or run.done()
            broke_off = bool(run and idle and run.exception())
            if check is None or (idle and (afresh or _has_aged(check))):
                check, run = Check(origin_line(self._links.keyring.fingerprint, tree.tenant), self._key), None
            if run is None or (idle and not check.problem and (broke_off or check.verified < tree.signed_size)):
                run = self._threads.submit(self._advance, check, tree)
            self._checks[tree.tenant] = check, run
        under_way = "unreachable" if broke_off else "verified" if check.checked_at and check.verified else "checking"
        return Trail(
            state="failed" if check.problem else under_way,
            entries=max(tree.size, check.verified),
            signed=max(tree.signed_size, check.verified),
            verified=check.verified,
            began_at=clock.moment(check.began_at),
            checked_at=clock.moment(check.checked_at),
            checkpoint=check.checkpoint,
            problem=check.problem,
            public_key=self._key,
        )

    def _advance(self, check: Check, tree: Tree) -> None:
        entries, checkpoints = (f"{tree.tenant}/{kind.kind}/".encode() for kind in (Entry, Checkpoint))
        partition = self._links.partition(tree.tenant)
        # Postgres shows a checkpoint a moment before Kafka lets it be read, so wait for all that is appended.
        end = self._links.offsets.ends(topics.AUDIT)[partition]
        with Reader(self._links.settings) as reader:
            try:
                for batch in reader.read(topics.AUDIT, partition, check.offset, end):
                    if not threading.main_thread().is_alive():
                        raise Unavailable("gateway")  # It is stopping, and would wait for this thread.
                    check.rest()
                    for record in batch:
                        if (record.key or b"").startswith(entries):
                            check.take_entry(record.value)
                        elif (record.key or b"").startswith(checkpoints):
                            check.take_checkpoint(record.value)
                        check.offset = record.offset + 1
                if check.verified < tree.signed_size:
                    raise ValueError(
                        f"The log lacks {span(check.verified, tree.signed_size - 1)}, which had been signed."
                    )
            except codec.Undecodable:
                check.problem = f"The checkpoint after entry {check.verified} is damaged."
            except ValueError as fault:
                check.problem = str(fault)
        check.checked_at = clock.now()


def _has_aged(check: Check) -> bool:
    """A failure stays on show until someone asks for a new check."""
    return check.problem is None and check.began_at < clock.now() - _AFRESH_AFTER


trail_checks = cache(TrailChecks)
