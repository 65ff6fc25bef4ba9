"""Fairness between tenants' writes.

The tagger reads each partition in order, so a write waits for all that were sent before it. A large batch is therefore
sent bit by bit: enough to keep the tagger busy, and less while somebody else is writing.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from unremember.events.writes import Write

_UNIT_CHARS = 500  # A write weighs one unit, and one more for each so many characters.
_SMALL = 8  # A call with no more writes than this is somebody waiting, and is never held back.
_PER_PARTITION = 64  # One batch of the tagger's.
_BESIDE_OTHERS = 48
_COURTESY = 5.0  # Seconds for which a small call makes batches leave room for the next.


class Feed:
    """One call's writes, which are sent in order."""

    def __init__(self, writes: Sequence[Write], send: Callable[[range], None], room: Callable[[], float]) -> None:
        self._weights = [1 + (len(write.content) + len(write.metadata)) // _UNIT_CHARS for write in writes]
        self._send, self._room = send, room
        self._sent = self._in_flight = 0
        self._lock = threading.Lock()

    @property
    def held_back(self) -> int:
        return len(self._weights) - self._sent

    def decided(self, index: int) -> None:
        with self._lock:
            self._in_flight -= self._weights[index]

    def top_up(self, *, all: bool = False) -> None:
        with self._lock:
            room, end, weight = math.inf if all else self._room(), self._sent, self._in_flight
            while end < len(self._weights) and weight < room:
                end, weight = end + 1, weight + self._weights[end]
            if end > self._sent:
                self._send(range(self._sent, end))
                self._sent, self._in_flight = end, weight


class Feeds:
    """Safe to share between threads."""

    def __init__(self, partitions: int) -> None:
        self._alone = _PER_PARTITION * max(4, partitions)
        self._open: dict[str, list[Feed]] = {}
        self._lock = threading.Lock()
        self._others_until = 0.0

    @contextmanager
    def open(self, tenant: str, writes: Sequence[Write], send: Callable[[range], None]) -> Iterator[Feed]:
        """Sends the first writes. When the block ends well all have been sent, so "pending" still means "in Kafka"."""
        feed = Feed(writes, send, lambda: self._room(tenant))
        if len(writes) <= _SMALL:
            self._others_until = time.monotonic() + _COURTESY
            feed.top_up(all=True)
            yield feed
            return
        with self._lock:
            self._open.setdefault(tenant, []).append(feed)
        try:
            feed.top_up()
            yield feed
            feed.top_up(all=True)
        finally:
            with self._lock:
                self._open[tenant].remove(feed)
                if not self._open[tenant]:
                    del self._open[tenant]

    def flush(self, tenant: str) -> None:
        """Send all that is held back for a tenant, so that a request to forget comes after it in the log."""
        for feed in list(self._open.get(tenant, ())):
            feed.top_up(all=True)

    def _room(self, tenant: str) -> float:
        """Tenants get equal shares, however many calls each makes."""
        whole = _BESIDE_OTHERS if time.monotonic() < self._others_until else self._alone
        with self._lock:
            return whole / len(self._open) / len(self._open[tenant])
