"""Appends one step of the gate to Kafka: all of it, or none."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from unremember.events import codec, topics
from unremember.events.facts import Fact, Padding, SharedValue
from unremember.log import hanging
from unremember.log.appender import PRODUCING
from unremember.log.connection import client_config, topic_name
from unremember.log.offsets import Offsets
from unremember.log.provision import create_topics
from unremember.log.reader import Incoming
from unremember.model.errors import Misconfigured, Unavailable, UnrememberError
from unremember.model.settings import Settings

log = logging.getLogger(__name__)

_PATIENCE = 60.0
_MARKERS_PATIENCE = 5.0  # A transaction ends a moment before its markers are written.
_REPAIRS = 8  # Two are enough, unless their own markers are lost too, or the transaction is another producer's.


class Deposed(UnrememberError):
    """This gate was fenced, or is unsure of a commit. It must exit: whoever starts next catches up."""


class Transactions:
    def __init__(self, settings: Settings, partition: int) -> None:
        """Fences the partition's previous gate, and ends the transaction that it had under way."""
        self._settings = settings
        self._partition = partition
        self._created: set[topics.Topic] = set(topics.FIXED)
        self._offsets = Offsets(settings)
        self._outages: list[KafkaError] = []
        own = {
            "transactional.id": f"{settings.topic_prefix}{topics.GATE_GROUP}-{partition}",
            "linger.ms": 2,
            "retry.backoff.ms": 5,
            "queue.buffering.max.messages": 0,
            "error_cb": self._outages.append,
        }
        self._producer = Producer(client_config(settings, **PRODUCING, **own))
        with _deposing():
            self._producer.init_transactions(_PATIENCE)

    def commit(self, facts: Sequence[tuple[Fact, bytes]], at: int, meanwhile: Callable[[], None]) -> dict[str, int]:
        """Gives, for each topic written, the offset after its last record. The last fact is the cursor, of time `at`.

        `meanwhile` runs while Kafka takes the others. If it raises, the step never becomes whole, and is aborted.
        """
        placed = [(*fact.place(), fact, value) for fact, value in facts]
        last = {topic.name: (topic, index) for index, (topic, *_) in enumerate(placed)}
        if missing := {topic for topic, _ in last.values()} - self._created:
            create_topics(self._settings, missing)
            self._created |= missing
        routes = {
            name: (topic_name(self._settings, topic), hanging.place_of(topic, self._partition)[1], index)
            for name, (topic, index) in last.items()
        }
        stamp, ends = hanging.Stamp(at, Counter(topic.name for topic, *_ in placed)).header(), {}

        def delivered(error: KafkaError | None, message: Message) -> None:
            ends[(message.topic() or "").removeprefix(self._settings.topic_prefix)] = (message.offset() or 0) + 1

        produce = self._producer.produce
        with _deposing():
            self._producer.begin_transaction()
            for index, (topic, key, fact, value) in enumerate(placed):
                if index == len(placed) - 1:
                    self._abort_unless(meanwhile)
                name, partition, final = routes[topic.name]
                headers: Any = fact.headers() if isinstance(fact, SharedValue) else None
                if index == final:
                    produce(name, value, key, partition, on_delivery=delivered, headers=[*(headers or ()), stamp])
                else:
                    produce(name, value, key, partition, headers=headers)
                if not index % 4096:
                    self._producer.poll(0)
            self._producer.commit_transaction(_PATIENCE)
        return {topic.name: ends[topic.name] for topic in topics.PROJECTED if topic.name in ends}

    def _abort_unless(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception:
            self._producer.flush(_PATIENCE)  # No record may arrive after the abort.
            self._producer.abort_transaction(_PATIENCE)
            self._settle_in_passing()
            raise

    def settle(self) -> bool:
        """On return every step is readable whole, or never will be. Says whether any had to be appended again."""
        appended = False
        for _ in range(_REPAIRS):
            if not (repair := hanging.next_repair(self._settings, self._offsets, self._partition)):
                return appended
            names = ", ".join(sorted(topic.name for topic, _ in repair.appends))
            log.warning("Settling an interrupted transaction in partition %d of %s", self._partition, names)
            self._carry_out(repair)
            appended |= any(repair.appends.values())
            deadline = time.monotonic() + _MARKERS_PATIENCE
            while self._offsets.unreadable([*repair.appends]) and time.monotonic() < deadline:
                time.sleep(0.02)
        raise Misconfigured(
            f"A transaction in partition {self._partition} of {names} stays open, whatever this gate does, so that "
            "partition serves nothing. If a restart does not help, restore a backup onto empty topics."
        )

    def settle_after_outage(self) -> None:
        """Otherwise a step that has lost its marker would stay unreadable until the next write to that topic."""
        with _deposing():
            self._producer.poll(0)
        if seen := len(self._outages):
            with suppress(Unavailable):
                if self._offsets.unreadable(hanging.places_of(self._settings, self._partition)):
                    self._settle_in_passing()
                del self._outages[:seen]

    def _settle_in_passing(self) -> None:
        """No step may follow a repair that is half done, or one that has moved records past what Postgres knows."""
        with suppress(Unavailable):
            if not self.settle():
                return
        raise Deposed("a transaction was interrupted")

    def _carry_out(self, repair: hanging.Repair) -> None:
        tenant = topics.unknown_tenant(self._partition)
        seal = Incoming(0, tenant.encode() + hanging.SEAL, codec.encode(Padding(tenant=tenant, id="", shared=False)))
        with _deposing():
            self._producer.begin_transaction()
            for (topic, partition), records in repair.appends.items():
                name = topic_name(self._settings, topic)
                for record in (*records, seal):
                    self._producer.produce(name, record.value, record.key, partition, headers=[*record.headers])
            self._producer.flush(_PATIENCE)
            (self._producer.commit_transaction if repair.commit else self._producer.abort_transaction)(_PATIENCE)


@contextmanager
def _deposing() -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        # librdkafka lacks KIP-890, so a delayed commit could land on the next transaction: never go on.
        raise Deposed(error.args[0].name()) from None
