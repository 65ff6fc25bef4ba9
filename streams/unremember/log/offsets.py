"""Where the topics begin and end, and trimming their beginnings."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from unremember.events.topics import Topic
from unremember.log.connection import client_config, topic_name
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

Place = tuple[Topic, int]

_TIMEOUT = 4.0
_EARLIEST, _LATEST = OffsetSpec.earliest(), OffsetSpec.latest()  # type: ignore[no-untyped-call]


class Offsets:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._admin = AdminClient(client_config(settings))

    def ends(self, topic: Topic) -> list[int]:
        """For each partition, an offset above every record that has been acknowledged."""
        return self._list(self._partitions(topic), _LATEST)

    def ends_of(self, places: Sequence[Place]) -> dict[Place, int]:
        return dict(zip(places, self._list(places, _LATEST), strict=True))

    def starts(self, topic: Topic) -> list[int]:
        return self._list(self._partitions(topic), _EARLIEST)

    def unreadable(self, places: Sequence[Place]) -> dict[Place, int]:
        """Where a transaction is open: for each such place, the first offset that a reader of commits cannot pass."""
        ends = self.ends_of(places)
        stable = self._list(places, _LATEST, IsolationLevel.READ_COMMITTED)
        return {place: offset for place, offset in zip(places, stable, strict=True) if offset < ends[place]}

    def trim(self, topic: Topic, below: Mapping[int, int]) -> None:
        """Stop serving what lies below an offset. Its bytes stay until their segment is deleted."""
        name = topic_name(self._settings, topic)
        places = [TopicPartition(name, partition, offset) for partition, offset in below.items()]
        self._ask(lambda admin: admin.delete_records(places, request_timeout=_TIMEOUT))

    def _partitions(self, topic: Topic) -> list[Place]:
        return [(topic, partition) for partition in range(self._settings.partitions)]

    def _list(
        self, places: Sequence[Place], which: Any, level: IsolationLevel = IsolationLevel.READ_UNCOMMITTED
    ) -> list[int]:
        asked = {TopicPartition(topic_name(self._settings, topic), partition): which for topic, partition in places}
        answers = self._ask(lambda admin: admin.list_offsets(asked, isolation_level=level, request_timeout=_TIMEOUT))
        return [answers[place].offset for place in asked]

    def _ask(self, request: Callable[[AdminClient], Mapping[Any, Future[Any]]], tries: int = 2) -> dict[Any, Any]:
        admin, started = self._admin, time.monotonic()
        try:
            return {place: answer.result(_TIMEOUT + 1) for place, answer in request(admin).items()}
        except (KafkaException, TimeoutError):
            # An admin client that has lost every broker fails at once, even after they are back. A new one does not.
            if self._admin is admin:
                self._admin = AdminClient(client_config(self._settings))
            if tries > 1 and time.monotonic() - started < 1:
                return self._ask(request, tries - 1)
            raise Unavailable("Kafka") from None
        finally:
            admin.poll(0)  # Its log lines would otherwise pile up unread.
