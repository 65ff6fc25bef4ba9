"""Follows a topic of one partition from its beginning, in the background."""

import threading
from collections.abc import Callable

from confluent_kafka import OFFSET_BEGINNING, KafkaError, TopicPartition

from unremember.events.topics import Topic
from unremember.log.connection import topic_name
from unremember.log.offsets import Offsets
from unremember.log.provision import TIMEOUT, administering
from unremember.log.reader import Incoming, consumer, incoming, ready
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.settings import Settings


class Tail:
    def __init__(self, settings: Settings, topic: Topic, take: Callable[[Incoming], None]) -> None:
        """Raises Misconfigured at once if the topic is missing, or is not this principal's to read."""
        name = topic_name(settings, topic)
        with administering(settings) as admin:
            if admin.list_topics(name, timeout=TIMEOUT).topics[name].error is not None:
                raise Misconfigured(
                    f"Topic {name} is missing, or hidden from this Kafka user. See `unremember kafka-user create`."
                )
        self._topic, self._take = topic, take
        self._offsets = Offsets(settings.model_copy(update={"partitions": 1}))
        self._position = 0
        self._moved = threading.Condition()
        self._closed = False
        self._consumer = consumer(settings)
        self._consumer.assign([TopicPartition(name, 0, OFFSET_BEGINNING)])
        self._thread = threading.Thread(target=self._follow, name="tail", daemon=True)
        self._thread.start()

    def reach_end(self) -> None:
        """On return, every record that was committed before the call has been taken."""
        end, position = self._offsets.ends(self._topic)[0], self._position
        with self._moved:
            while self._position < end:
                if not self._moved.wait(TIMEOUT) and position == self._position:
                    raise Unavailable("Kafka")
                position = self._position

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._thread.join()
            self._consumer.close()

    def _follow(self) -> None:
        while not self._closed:
            position = self._position
            for message in ready(self._consumer, 0.2):
                if (error := message.error()) is None:
                    self._take(incoming(message))
                    position = (message.offset() or 0) + 1
                elif error.code() == KafkaError._PARTITION_EOF:  # The last offsets may be commit markers.
                    position = message.offset() or 0
            if position != self._position:
                with self._moved:
                    self._position = position
                    self._moved.notify_all()
