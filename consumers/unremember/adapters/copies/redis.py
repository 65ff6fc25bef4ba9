"""A read-through cache in Redis. Each entry has a TTL of Redis's own, no later than its memory's deadline."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import TYPE_CHECKING

from unremember.adapters.copies.managed import ManagedCopy
from unremember.client import AsyncMemory, Memory, Record
from unremember.client.following import usable_until

if TYPE_CHECKING:
    from redis import Redis

_MILLISECOND = timedelta(milliseconds=1)
# A memory that was read before a purge must not be stored after it, so each purge changes the generation.
_STORE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[2], ARGV[2], 'PX', ARGV[3]) end"


class RedisCache(ManagedCopy):
    """It serves from Redis only while it keeps up with the purges, and otherwise asks the gateway every time."""

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        redis: "Redis",
        name: str = "redis",
        *,
        ttl: timedelta = timedelta(minutes=10),
        max_lag: timedelta = timedelta(seconds=5),
        deadline: timedelta | str = "1h",
    ) -> None:
        if min(ttl, max_lag) < _MILLISECOND:
            raise ValueError("ttl and max_lag: must be positive")
        super().__init__(memory, name, deadline=deadline)
        self._redis, self._ttl, self._max_lag = redis, ttl, max_lag
        self._store = redis.register_script(_STORE)
        # The key's id keeps one credential from reading what another was given. Braces keep a cluster's slot the same.
        self._prefix = f"unremember:{{{self.memory.token.key_id}:{name}}}:"
        self._generation, self._fresh = f"{self._prefix}generation", f"{self._prefix}fresh"
        if self.registration.confirmed_at == self.registration.registered_at:
            self.clear()  # A retired copy of this name may have left entries, whose purges nobody will tell of.

    def get(self, id: str) -> Record | None:
        """Like `Memory.get`. A hit is not in the audit trail; the read that filled the entry is."""
        key = self._key(id)
        found: list[bytes | None] = self._redis.mget(self._fresh, self._generation, key)  # type: ignore[assignment]
        fresh, generation, cached = found
        if fresh and cached:
            return Record.model_validate_json(cached)
        memory = self.memory.get(id)
        if memory and fresh and generation:
            left = min(usable_until(memory) - datetime.now(UTC), self._ttl) // _MILLISECOND
            if left > 0:
                self._store([self._generation, key], [generation, memory.model_dump_json(), left])
        return memory

    def purge(self, ids: Sequence[str]) -> None:
        self._redis.set(self._generation, secrets.token_hex(8))
        self._redis.delete(*map(self._key, ids))

    def clear(self) -> None:
        self._redis.delete(self._fresh, self._generation)
        keys = self._redis.scan_iter(self._key("*"), count=1000)
        while found := list(islice(keys, 1000)):
            self._redis.delete(*found)

    def caught_up(self) -> None:
        self._redis.set(self._generation, secrets.token_hex(8), nx=True)
        self._redis.set(self._fresh, 1, px=self._max_lag)

    def _key(self, id: str) -> str:
        return f"{self._prefix}memory:{id}"
