"""Keeps up with the gateway by long polls: with the memories of one scope, or with a tenant's revocations."""

import heapq
import time
from abc import ABC, abstractmethod
from asyncio import Future, ensure_future, shield
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from unremember.client.connection import Connection
from unremember.client.threads import in_thread
from unremember.model import following as f
from unremember.model import operations as op
from unremember.model.content import Content
from unremember.model.errors import Unavailable
from unremember.model.results import Record

T = TypeVar("T")
_WAIT = 5.0
_OUTAGE = 60.0


class Stream(ABC, Generic[T]):
    """For `for` and `async for`, by one consumer. It ends after `timeout` seconds with nothing to tell, or never.

    It rides out an outage of a minute, missing nothing, and then raises Unavailable. It can be iterated again.
    """

    def __init__(self, timeout: float | None) -> None:
        self._timeout = float("inf") if timeout is None else timeout
        self._ready: list[T] = []
        self._heard: float | None = None
        self._failing: float | None = None
        self._round: Future[bool] | None = None
        self.more = False

    @abstractmethod
    def poll(self, wait: float) -> list[T]:
        """One round. If it raises, the next one starts from the same place."""

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        while not self._ready:
            if not self._fill():
                raise StopIteration
        return self._take()

    def __aiter__(self) -> AsyncIterator[T]:
        return self

    async def __anext__(self) -> T:
        while self._round or not self._ready:
            # A cancelled wait leaves its round running, and the next must take that up instead of racing it.
            running = self._round = self._round or ensure_future(in_thread(self._fill))
            try:
                going = await shield(running)
            finally:
                if running.done():
                    self._round = None
            if not going and not self._ready:
                raise StopAsyncIteration
        return self._take()

    def _take(self) -> T:
        self._heard = None
        return self._ready.pop()

    def _fill(self) -> bool:
        self._heard = self._heard or time.monotonic()
        ends = self._heard + self._timeout
        try:
            self._ready = self.poll(max(0, min(_WAIT, ends - time.monotonic())))[::-1]
        except Unavailable as error:
            self._failing = self._failing or time.monotonic()
            if time.monotonic() >= min(ends, self._failing + _OUTAGE):
                self._failing = self._heard = None
                raise
            self._ready = self._meanwhile()
            time.sleep(0 if self._ready else min(error.retry_after, 0.5))
            return True
        self._failing = None
        if self._ready or self.more or time.monotonic() < ends:
            return True
        self._heard = None
        return False

    def _meanwhile(self) -> list[T]:
        """What can be told without the gateway."""
        return []


class Revocations(Stream[f.Changes]):
    """Starts at `after`, or else at the moment it is made."""

    def __init__(self, connection: Connection, after: int | None, timeout: float | None) -> None:
        super().__init__(timeout)
        self._connection = connection
        self.cursor = connection.call(f.CHANGES, {}).cursor if after is None else after

    def poll(self, wait: float) -> list[f.Changes]:
        found = self._connection.call(f.CHANGES, {"after": self.cursor, "wait": wait})
        self.cursor, self.more = found.cursor, found.more
        return [found] if found.revoked or found.reset else []


@dataclass(frozen=True)
class Change:
    id: str
    key: str | None
    memory: Record | None  # None once it is deleted, forgotten, expired or restricted.

    @property
    def content(self) -> Content | None:
        return None if self.memory is None else self.memory.content


def usable_until(memory: Record) -> datetime:
    return min(each for each in (memory.expires_at, memory.valid_to, memory.superseded_at) if each is not None)


class Watch(Stream[Change]):
    """First what is there, then each change. A value that is replaced quickly may skip revisions, never go back."""

    def __init__(
        self, connection: Connection, scope: Mapping[str, Any], *, key: str | None = None, timeout: float | None = None
    ) -> None:
        super().__init__(timeout)
        f.Watching.checked(scope)
        self._connection, self._scope, self._key = connection, scope, key
        self._cursor: int | None = None
        self._held: dict[str, tuple[str | None, int, str, datetime]] = {}
        self._deadlines: list[tuple[datetime, str]] = []

    def poll(self, wait: float) -> list[Change]:
        if self._deadlines:
            wait = max(0, min(wait, (self._deadlines[0][0] - datetime.now(UTC)).total_seconds()))
        found = self._connection.call(f.WATCH, {**self._scope, "after": self._cursor, "wait": wait})
        memories, gone = found.memories, found.gone
        if self._cursor is None or found.reset:
            # The cursor is older than the listing, so a change in between comes twice instead of never.
            purpose = self._scope.get("purpose") or self._connection.default_purpose
            memories = list(self._connection.pages(op.LIST, {**self._scope, "purpose": purpose}))
            gone = list(self._held.keys() - {each.id for each in memories})
        self._cursor, self.more = found.cursor, found.more
        dropped = [self._drop(id) for id in gone if id in self._held] + self._meanwhile()
        return dropped + [Change(each.id, each.key, each) for each in memories if self._is_news(each)]

    def _meanwhile(self) -> list[Change]:
        now, expired = datetime.now(UTC), []
        while self._deadlines and self._deadlines[0][0] <= now:
            _, id = heapq.heappop(self._deadlines)
            if id in self._held and self._held[id][-1] <= now:
                expired.append(self._drop(id))
        return expired

    def _is_news(self, memory: Record) -> bool:
        known = (memory.key, memory.revision, memory.status, usable_until(memory))
        if self._key not in (None, memory.key) or self._held.get(memory.id) == known:
            return False
        self._held[memory.id] = known
        heapq.heappush(self._deadlines, (known[-1], memory.id))
        if len(self._deadlines) > 2 * len(self._held) + 100:  # Each replaced value has left an entry behind.
            self._deadlines = sorted((each[-1], id) for id, each in self._held.items())
        return True

    def _take(self) -> Change:
        change = super()._take()
        if change.memory and usable_until(change.memory) <= datetime.now(UTC):  # The consumer was slow.
            self._held.pop(change.id, None)
            return Change(change.id, change.key, None)
        return change

    def _drop(self, id: str) -> Change:
        return Change(id, self._held.pop(id)[0], None)
