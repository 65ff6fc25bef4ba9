"""Shared state read straight from `shared.<tenant>`, so that a read costs no call at all."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from unremember.adapters.copies.managed import ManagedCopy
from unremember.client import AsyncMemory, Memory, Reason, Refused, Unavailable
from unremember.client.asynchronous import synchronous
from unremember.events import codec, topics
from unremember.events.facts import Fact, Removed, SharedValue
from unremember.log.reader import Incoming
from unremember.log.tail import Tail
from unremember.model.content import Content, from_text
from unremember.model.settings import Settings
from unremember.model.vocabulary import Origin


@dataclass(frozen=True)
class Value:
    id: str
    key: str
    content: Content
    revision: int
    origin: Origin
    expires_at: datetime


class SharedStateReader(ManagedCopy):
    """Use it in a `with` block. It lags, so it is a managed copy: each process needs a `name` of its own.

    It holds its values in RAM only. Leaving the block retires it; after a crash, receipts wait until a reader of that
    name runs again, or an officer retires it.
    """

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        name: str,
        *,
        purpose: str | None = None,
        max_lag: timedelta = timedelta(seconds=10),
        deadline: timedelta | str = "1h",
        **settings: Any,
    ) -> None:
        """Takes `kafka`, `kafka_options` and `topic_prefix`, else their UNREMEMBER_* variables."""
        client = synchronous(memory)
        self._purpose, self._max_lag = purpose or client.default_purpose, max_lag.total_seconds()
        if self._purpose not in (client.own_key.purposes or [self._purpose]):
            raise Refused(Reason.FORBIDDEN)
        self._by_key: dict[str, tuple[SharedValue, datetime]] = {}
        self._keys: dict[str, str] = {}
        self._guard = threading.Lock()
        self._current_at = float("-inf")
        self._tail = Tail(Settings(**settings), topics.shared(client.token.tenant), self._take)
        try:
            super().__init__(client, name, deadline=deadline)
        except BaseException:
            self._tail.close()
            raise

    def get(self, key: str) -> Value | None:
        """Raises Unavailable before it has caught up, and once it is more than `max_lag` behind."""
        if time.monotonic() - self._current_at > self._max_lag:
            raise Unavailable("Kafka", "This reader of shared state is not running, or has fallen behind.")
        value, deadline = self._by_key.get(key, (None, None))
        if value is None or deadline is None or deadline <= datetime.now(UTC):
            return None
        content = from_text(value.content, value.content_is_json)
        return Value(value.id, key, content, value.revision, value.origin, deadline)

    def purge(self, ids: Sequence[str]) -> None:
        self._tail.reach_end()  # The step that hides a value also writes its marker to the topic.

    def clear(self) -> None:
        self._tail.reach_end()  # So does the step that restricts one.

    def caught_up(self) -> None:
        asked, now = time.monotonic(), datetime.now(UTC)
        self._tail.reach_end()
        with self._guard:
            for value in [value for value, deadline in self._by_key.values() if deadline <= now]:
                self._drop(value.id)
        self._current_at = asked

    def retire(self) -> None:
        self.stop()
        self._current_at = float("-inf")
        self._tail.close()
        self._by_key.clear()
        self._keys.clear()
        self.memory.retire_copy(self.name)

    def __exit__(self, *_: object) -> None:
        self.retire()

    def _take(self, record: Incoming) -> None:
        fact = codec.decode(record.value, Fact)
        with self._guard:
            if isinstance(fact, Removed):
                self._drop(fact.id)
            elif isinstance(fact, SharedValue) and fact.purpose == self._purpose:
                self._by_key[fact.key] = fact, datetime.fromisoformat(record.header("expires-at").decode())
                self._keys[fact.id] = fact.key

    def _drop(self, id: str) -> None:
        key = self._keys.pop(id, "")
        # An expired value's marker may come after its key has been used again, under another id.
        if key in self._by_key and self._by_key[key][0].id == id:
            del self._by_key[key]
