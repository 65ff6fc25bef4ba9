"""Appends one step of the gate to Kafka: all of it, or none."""

from collections.abc import Sequence
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from unremember.events import topics
from unremember.events.facts import Fact, SharedValue
from unremember.log.appender import PRODUCING
from unremember.log.connection import client_config, topic_name
from unremember.log.provision import create_topics
from unremember.model.errors import UnrememberError
from unremember.model.settings import Settings

_PATIENCE = 60.0


class Deposed(UnrememberError):
    """This gate was fenced, or is unsure of a commit. It must exit: whoever starts next catches up."""


class Transactions:
    def __init__(self, settings: Settings, partition: int) -> None:
        """Fences the partition's previous gate, and settles the transaction that it left open."""
        self._settings = settings
        self._partition = partition
        self._created: set[topics.Topic] = set(topics.FIXED)
        own = {
            "transactional.id": f"{settings.topic_prefix}{topics.GATE_GROUP}-{partition}",
            # A commit flushes at once, so this only keeps a step's records together in few requests.
            "linger.ms": 50,
            "retry.backoff.ms": 5,
            "queue.buffering.max.messages": 0,
        }
        self._producer = Producer(client_config(settings, **PRODUCING, **own))
        try:
            self._producer.init_transactions(_PATIENCE)
        except KafkaException as error:
            raise Deposed(error.args[0].name()) from None

    def commit(self, facts: Sequence[tuple[Fact, bytes]]) -> dict[str, int]:
        """Gives, for each topic written, the offset after its last record."""
        placed = [(*fact.place(), fact, value) for fact, value in facts]
        last = {topic.name: (topic, index) for index, (topic, *_) in enumerate(placed)}
        if missing := {topic for topic, _ in last.values()} - self._created:
            create_topics(self._settings, missing)
            self._created |= missing
        routes = {
            name: (topic_name(self._settings, topic), self._partition if topic in topics.FIXED else 0, index)
            for name, (topic, index) in last.items()
        }
        ends: dict[str, int] = {}

        def delivered(error: KafkaError | None, message: Message) -> None:
            ends[(message.topic() or "").removeprefix(self._settings.topic_prefix)] = (message.offset() or 0) + 1

        produce = self._producer.produce
        try:
            self._producer.begin_transaction()
            for index, (topic, key, fact, value) in enumerate(placed):
                name, partition, final = routes[topic.name]
                headers: Any = list(fact.headers()) if isinstance(fact, SharedValue) else None
                produce(name, value, key, partition, on_delivery=delivered if index == final else None, headers=headers)
                if not index % 4096:
                    self._producer.poll(0)
            self._producer.commit_transaction(_PATIENCE)
        except KafkaException as error:
            # librdkafka lacks KIP-890, so a delayed commit could land on the next transaction: never go on.
            raise Deposed(error.args[0].name()) from None
        return {topic.name: ends[topic.name] for topic in topics.PROJECTED if topic.name in ends}
