"""Reads a stretch of one partition, without a consumer group."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, TopicPartition

from unremember.events.topics import Topic
from unremember.log.connection import READER_GROUP, client_config, topic_name
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

_PATIENCE = 30.0
# A broker is named as a new partition's leader before it has made its files.
_BETWEEN_LEADERS = (KafkaError.NOT_LEADER_FOR_PARTITION, KafkaError.LEADER_NOT_AVAILABLE)


class Incoming(NamedTuple):
    offset: int
    key: bytes | None
    value: bytes
    headers: Sequence[tuple[str, Any]] = ()

    def header(self, name: str) -> bytes:
        return next((value for key, value in self.headers if key == name and isinstance(value, bytes)), b"")


def consumer(settings: Settings, **overrides: Any) -> Consumer:
    """A consumer of committed records that assigns its own partitions, and is told when it reaches an end."""
    reading = {
        "group.id": settings.topic_prefix + READER_GROUP,
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "enable.auto.offset.store": False,
        "auto.offset.reset": "earliest",
        "enable.partition.eof": True,
        "fetch.queue.backoff.ms": 5,
        "queued.max.messages.kbytes": 16_384,
    }
    return Consumer(client_config(settings, **(reading | overrides)))


def incoming(message: Message) -> Incoming:
    headers: Any = message.headers() or ()
    return Incoming(message.offset() or 0, message.key(), message.value() or b"", headers)


def ready(source: Consumer, timeout: float, most: int = 2000) -> list[Message]:
    """What has arrived, as soon as anything has: `consume` alone would wait for a full batch."""
    first = source.poll(timeout)
    return [] if first is None else [first, *source.consume(most, 0)]


class Reader:
    """For one thread."""

    def __init__(self, settings: Settings, **overrides: Any) -> None:
        self._settings = settings
        # Moving to another partition waits for the fetch in flight, so none may linger.
        self._consumer = consumer(settings, **{"fetch.wait.max.ms": 10} | overrides)

    def bounds(self, topic: Topic, partition: int) -> tuple[int, int]:
        """The first offset that is kept, and the one after the last that may be read."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                return self._consumer.get_watermark_offsets(self._place(topic, partition), timeout=10)
            except KafkaException as error:
                if error.args[0].code() not in _BETWEEN_LEADERS or time.monotonic() > deadline:
                    raise Unavailable("Kafka") from None
                time.sleep(0.1)

    def read(self, topic: Topic, partition: int, start: int = 0, end: int | None = None) -> Iterator[list[Incoming]]:
        """The records from `start`, or the first that is kept, up to `end` or else the present end, in batches."""
        first, last = self.bounds(topic, partition)
        end = last if end is None else end
        position = max(start, first)
        if position >= end:
            return
        self._consumer.assign([self._place(topic, partition, position if start > first else OFFSET_BEGINNING)])
        try:
            heard = time.monotonic()
            while position < end:
                batch = []
                for message in ready(self._consumer, 0.5):
                    error = message.error()
                    if error is None:
                        batch.append(incoming(message))
                        position = batch[-1].offset + 1
                    elif error.code() == KafkaError._PARTITION_EOF:
                        position = max(position, message.offset() or 0)  # The last offsets may be commit markers.
                if batch:
                    yield [record for record in batch if record.offset < end]
                    heard = time.monotonic()
                elif time.monotonic() - heard > _PATIENCE:
                    raise Unavailable("Kafka")
        finally:
            self._consumer.unassign()

    def with_records(self, starts: Mapping[tuple[Topic, int], int]) -> set[tuple[Topic, int]]:
        """Those of these partitions that have a record to read from the given offset on, in one round of fetches."""
        waiting = {(topic_name(self._settings, topic), number): (topic, number) for topic, number in starts}
        found, deadline = set(), time.monotonic() + _PATIENCE
        self._consumer.assign([self._place(*place, start) for place, start in starts.items()])
        try:
            while waiting:
                if time.monotonic() > deadline:
                    raise Unavailable("Kafka")
                for message in ready(self._consumer, 0.5):
                    error = message.error()
                    if error is None or error.code() == KafkaError._PARTITION_EOF:
                        place = waiting.pop((message.topic() or "", message.partition() or 0), None)
                        if place is not None and error is None:
                            found.add(place)
        finally:
            self._consumer.unassign()
        return found

    def close(self) -> None:
        self._consumer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _place(self, topic: Topic, partition: int, offset: int = OFFSET_BEGINNING) -> TopicPartition:
        return TopicPartition(topic_name(self._settings, topic), partition, offset)
