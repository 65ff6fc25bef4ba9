"""Writes straight to the topic `memory`, with no gateway between."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, Unpack

from unremember.client import options
from unremember.events.writes import Write
from unremember.log import envelopes
from unremember.log.appender import Appender, Position
from unremember.model import requests
from unremember.model.content import Content
from unremember.model.settings import Settings
from unremember.model.tokens import Token


class Producer:
    """A write is durable on return, and not decided yet: its outcome is the audit entry with its position."""

    def __init__(self, token: str, **settings: Any) -> None:
        """Takes `kafka`, `kafka_options` and `topic_prefix`, else their UNREMEMBER_* variables."""
        self._token = Token.parse(token)
        self._appender = Appender(Settings(**settings))

    def remember(self, content: Content, **fields: Unpack[options.Contract]) -> Position:
        return self.remember_many([{"content": content, **fields}])[0]

    def remember_many(self, items: Iterable[Mapping[str, Any]]) -> list[Position]:
        """If any item is wrong, ValueError is raised and none is sent."""
        writes = [Write.of(requests.Item.checked(item)) for item in items]
        return self._appender.append(envelopes.seal_write(write, self._token) for write in writes)

    def close(self) -> None:
        self._appender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
