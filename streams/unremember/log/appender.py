"""Appends records and waits until Kafka has them."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Self

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from unremember.events.topics import Topic
from unremember.log.connection import client_config, topic_name
from unremember.log.provision import MAX_MESSAGE_BYTES
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

PRODUCING: dict[str, Any] = {
    "enable.idempotence": True,
    "message.max.bytes": MAX_MESSAGE_BYTES,
    # Java's choice of partition for a key, so that producers in any language keep one subject's writes in order.
    "partitioner": "murmur2_random",
    # A scrub is checked by searching the files, which compression would only make harder.
    "compression.type": "none",
}


class Outgoing(NamedTuple):
    topic: Topic
    value: bytes
    key: bytes | None = None
    headers: Sequence[tuple[str, bytes]] = ()
    partition: int = -1  # By default, the key chooses.


class Position(NamedTuple):
    partition: int
    offset: int


class Appender:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, *, timeout: float = 5.0) -> None:
        self._settings = settings
        self._timeout = timeout
        self._config = client_config(
            settings, **PRODUCING, **{"linger.ms": 0, "message.timeout.ms": int(timeout * 1000)}
        )
        self._producer = Producer(self._config)
        self._closed = False
        self._reporter = threading.Thread(target=self._report, name="appender", daemon=True)
        self._reporter.start()

    def append(self, records: Iterable[Outgoing]) -> list[Position]:
        """On return all are durable, in order. After Unavailable, any of them may or may not be there."""
        return self.begin(records)()

    def begin(self, records: Iterable[Outgoing]) -> Callable[[], list[Position]]:
        """Starts to append them. The function that it gives waits, and promises what `append` does."""
        batch = _Batch(records := list(records))
        producer = self._producer
        try:
            for index, record in enumerate(records):
                producer.produce(
                    topic_name(self._settings, record.topic),
                    record.value,
                    record.key,
                    record.partition,
                    on_delivery=partial(batch.delivered, index),
                    headers=list(record.headers),
                )
        except (KafkaException, BufferError) as error:
            batch.fail(error.args[0])
        return partial(self._finish, batch)

    def _finish(self, batch: "_Batch") -> list[Position]:
        if not batch.done.wait(self._timeout + 1) or batch.error is not None:
            # After a fatal error the producer refuses everything, so the next call gets a new one.
            if isinstance(batch.error, KafkaError) and batch.error.code() == KafkaError._FATAL:
                self._producer = Producer(self._config)
            raise Unavailable("Kafka")
        return batch.positions

    def close(self) -> None:
        self._closed = True
        self._reporter.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _report(self) -> None:
        while not self._closed:
            # A fatal error also reaches whoever appends next. With a logger set, it can arrive as a SystemError.
            with suppress(KafkaException, SystemError):
                self._producer.poll(0.2)


class _Batch:
    def __init__(self, records: Sequence[Outgoing]) -> None:
        self.positions = [Position(-1, -1)] * len(records)
        self.error: object = None
        self.done = threading.Event()
        self._missing = len(records)
        if not records:
            self.done.set()

    def delivered(self, index: int, error: KafkaError | None, message: Message) -> None:
        if error is not None:
            self.fail(error)
            return
        self.positions[index] = Position(message.partition() or 0, message.offset() or 0)
        self._missing -= 1
        if not self._missing:
            self.done.set()

    def fail(self, error: object) -> None:
        self.error = error
        self.done.set()
