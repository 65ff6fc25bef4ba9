"""Where the topics begin and end, and trimming their beginnings."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from confluent_kafka import KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from unremember.events.topics import Topic
from unremember.log.connection import client_config, topic_name
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

_TIMEOUT = 4.0


class Offsets:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._admin = AdminClient(client_config(settings))

    def ends(self, topic: Topic) -> list[int]:
        """For each partition, an offset above every record that has been acknowledged."""
        return self._list(topic, OffsetSpec.latest())  # type: ignore[no-untyped-call]

    def starts(self, topic: Topic) -> list[int]:
        return self._list(topic, OffsetSpec.earliest())  # type: ignore[no-untyped-call]

    def trim(self, topic: Topic, below: Mapping[int, int]) -> None:
        """Stop serving what lies below an offset. Its bytes stay until their segment is deleted."""
        name = topic_name(self._settings, topic)
        places = [TopicPartition(name, partition, offset) for partition, offset in below.items()]
        self._ask(lambda admin: admin.delete_records(places, request_timeout=_TIMEOUT))

    def _list(self, topic: Topic, which: Any) -> list[int]:
        places = [TopicPartition(topic_name(self._settings, topic), each) for each in range(self._settings.partitions)]
        answers = self._ask(lambda admin: admin.list_offsets(dict.fromkeys(places, which), request_timeout=_TIMEOUT))
        return [answers[place].offset for place in places]

    def _ask(self, request: Callable[[AdminClient], Mapping[Any, Future[Any]]]) -> dict[Any, Any]:
        admin = self._admin
        try:
            return {place: answer.result(_TIMEOUT + 1) for place, answer in request(admin).items()}
        except (KafkaException, TimeoutError):
            # An admin client that has lost every broker can go on failing after they are back. A new one does not.
            if self._admin is admin:
                self._admin = AdminClient(client_config(self._settings))
            raise Unavailable("Kafka") from None
        finally:
            admin.poll(0)  # Its log lines would otherwise pile up unread.
