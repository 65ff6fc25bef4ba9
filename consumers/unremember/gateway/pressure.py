"""Watches the queues and the disks, so that a call need only look at the verdict."""

import logging
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import NamedTuple

from unremember.events.topics import Topic
from unremember.log.offsets import Offsets
from unremember.log.pulse import QUEUES
from unremember.model.disks import free_bytes
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

log = logging.getLogger(__name__)

_EVERY = 1.0
_SIGHTINGS = 3600


class Queue(NamedTuple):
    records: int
    age: float  # Of its oldest record, counted from when this gateway first saw it.


class Pressure:
    def __init__(self, settings: Settings, offsets: Offsets) -> None:
        self.cause: str | None = None  # Why new writes are refused, if they are.
        self.queues: dict[str, Queue] = {}  # By topic. Empty while Kafka does not answer.
        self.free: dict[str, int] = {}
        self._settings, self._offsets = settings, offsets
        self._sightings: dict[tuple[str, int], deque[tuple[int, float]]] = defaultdict(deque)
        self._starts: dict[str, list[int]] = {}
        self._look()
        threading.Thread(target=self._watch, name="pressure", daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(_EVERY)
            self._look()

    def _look(self) -> None:
        queues = {}
        with suppress(Unavailable):
            queues = {topic.name: self._measure(topic) for topic in QUEUES.values()}
        self.queues, self.free = queues, free_bytes(self._settings)
        cause = None
        if any(free < self._settings.min_free_mb * 2**20 for free in self.free.values()):
            cause = "disk_full"
        elif any(queue.records >= self._settings.backlog_limit for queue in queues.values()):
            cause = "backlog"
        if cause != self.cause:
            log.warning(
                "New writes are %s", "refused" if cause else "accepted again", extra={"fields": {"cause": cause}}
            )
        self.cause = cause

    def _measure(self, topic: Topic) -> Queue:
        """Its reader trims it, so what it holds is what waits. A gateway may not read it, so age comes from offsets."""
        ends, now = self._offsets.ends(topic), time.monotonic()
        # What has been seen trimmed is not waiting, also if a broker that was killed serves it again for a moment.
        starts = self._starts.get(topic.name, [0] * len(ends))
        if starts != ends:
            starts = self._starts[topic.name] = list(map(max, starts, self._offsets.starts(topic)))
        records, oldest = 0, now
        for partition, (start, end) in enumerate(zip(starts, ends, strict=True)):
            seen = self._sightings[topic.name, partition]
            while seen and seen[0][0] <= start:
                seen.popleft()
            if end > (seen[-1][0] if seen else start):
                seen.append((end, seen.pop()[1] if len(seen) >= _SIGHTINGS else now))
            if seen:
                records, oldest = records + end - start, min(oldest, seen[0][1])
        return Queue(records, now - oldest)
