"""A lane works through one partition in order, in a thread of its own, and never skips a record."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from unremember.events.topics import Topic
from unremember.log.envelopes import UNHURRIED
from unremember.log.reader import Incoming, Reader
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

log = logging.getLogger(__name__)
T = TypeVar("T")

_LINGER = 0.5
_IDLE = 1.0
_UNANNOUNCED = 3
_BATCH_BYTES = 4 * 2**20


class Processor(Protocol):
    @property
    def position(self) -> int:
        """Everything below this offset is safe with the next stage."""

    def handle(self, records: Sequence[Incoming]) -> None: ...
    def idle(self) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class Job:
    group: str
    topic: Topic
    open: Callable[[int], Processor]
    batch: int


def patiently(attempt: Callable[[], T], wanted: Callable[[], bool] = lambda: True) -> T:
    """Retry an outage in place, for as long as the result is wanted."""
    while True:
        try:
            return attempt()
        except Unavailable as outage:
            if not wanted():
                raise
            log.warning("Waiting for %s", outage.service)
            time.sleep(0.5)


class Lane(threading.Thread):
    def __init__(
        self, settings: Settings, job: Job, partition: int, after: "Lane | None", fail: Callable[[Exception], None]
    ) -> None:
        super().__init__(name=f"{job.group}-{partition}", daemon=True)
        self.position = 0
        self.end = 0  # Of the partition, when the runner last asked.
        self.stopping = False
        self._settings, self._job, self._partition, self._after, self._fail = settings, job, partition, after, fail
        self._queue: queue.SimpleQueue[Incoming | None] = queue.SimpleQueue()
        self._offered = self._taken = 0  # Bytes; each is written by one thread.

    @property
    def full(self) -> bool:
        backlog = self._queue.qsize() > 8 * self._job.batch or self._offered - self._taken > 4 * _BATCH_BYTES
        return backlog and self.is_alive()

    def offer(self, record: Incoming) -> None:
        self._offered += len(record.value)
        self._queue.put(record)

    def stop(self) -> None:
        self.stopping = True
        self._queue.put(None)

    def run(self) -> None:
        if self._after is not None:
            self._after.join()
            self._after = None
        try:
            if not self.stopping:
                self._work(patiently(lambda: self._job.open(self._partition), lambda: not self.stopping))
        except Exception as error:
            # Once the partition is someone else's, being fenced is what should happen.
            if not self.stopping:
                self._fail(error)

    def _work(self, processor: Processor) -> None:
        try:
            self._fetch(processor, None)
            fetched = unannounced = 0
            while not self.stopping:
                self.position, end = processor.position, self.end
                if batch := self._take():
                    unannounced = 0
                elif not self.stopping:
                    processor.idle()
                    if end > max(processor.position, fetched):  # No later record would show that these were dropped.
                        self._fetch(processor, end)
                        fetched, unannounced = end, unannounced + 1
                    if unannounced > _UNANNOUNCED:
                        raise Unavailable("Kafka", "Faust has stopped delivering a partition.")
                while batch and not self.stopping:
                    # Faust drops buffered records when partitions move. What it leaves out is read directly.
                    if batch[0].offset > processor.position:
                        self._fetch(processor, batch[0].offset)
                    run = next((n for n in range(1, len(batch)) if batch[n].offset != batch[n - 1].offset + 1), None)
                    self._handle(processor, batch[:run])
                    batch = batch[run:] if run else []
        finally:
            processor.close()

    def _fetch(self, processor: Processor, end: int | None) -> None:
        with Reader(self._settings) as reader:
            for records in reader.read(self._job.topic, self._partition, processor.position, end):
                for start in range(0, len(records), self._job.batch):
                    if self.stopping:
                        return
                    self._handle(processor, records[start : start + self._job.batch])

    def _handle(self, processor: Processor, records: Sequence[Incoming]) -> None:
        if fresh := [record for record in records if record.offset >= processor.position]:
            processor.handle(fresh)
        self.position = processor.position

    def _take(self) -> list[Incoming]:
        """All that waits, up to a batch. Only records that nobody waits for are held back for more."""
        batch: list[Incoming] = []
        size, deadline = 0, time.monotonic() + _IDLE
        while len(batch) < self._job.batch and size < _BATCH_BYTES:
            try:
                record = self._queue.get(timeout=max(0.0, deadline - time.monotonic()))
            except queue.Empty:
                break
            if record is None:
                break
            if record.key != UNHURRIED:
                deadline = 0
            elif not batch:
                deadline = time.monotonic() + _LINGER
            batch.append(record)
            size += len(record.value)
        self._taken += size
        return batch
