"""How every Kafka client connects, and what the topics are called in this deployment."""

import logging
from typing import Any

from unremember.events.topics import Topic
from unremember.model.settings import Settings

# The group of consumers that assign their own partitions. They never join it and never commit.
READER_GROUP = "unremember-reader"

_log = logging.getLogger("unremember.kafka")
# Without a handler Python prints warnings itself. A program that sets logging up still gets them.
_log.addHandler(logging.NullHandler())


def _at_most_a_warning(record: logging.LogRecord) -> bool:
    """librdkafka calls each failed connection an error, even one that a closing client broke off. It tries again."""
    record.levelno = min(record.levelno, logging.WARNING)
    record.levelname = logging.getLevelName(record.levelno)
    return True


_log.addFilter(_at_most_a_warning)


def client_config(settings: Settings, **overrides: Any) -> dict[str, Any]:
    """librdkafka properties for any client: our defaults, then the operator's options, then `overrides`.

    The client's log goes to the logger `unremember.kafka` whenever the client is polled.
    """
    return {
        "bootstrap.servers": settings.kafka,
        "client.id": "unremember",
        "logger": _log,
        # librdkafka would wait up to ten seconds to notice that a broker is back.
        "reconnect.backoff.ms": 50,
        "reconnect.backoff.max.ms": 500,
        "socket.nagle.disable": True,
        "socket.keepalive.enable": True,
        **settings.kafka_options,
        **overrides,
    }


def topic_name(settings: Settings, topic: Topic) -> str:
    return settings.topic_prefix + topic.name
