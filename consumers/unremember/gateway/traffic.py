"""Which calls a gateway takes on: rate limits, back-pressure, and the time at which it stops waiting."""

import math
import threading
import time
from functools import cache
from typing import Any

from unremember.gateway.busy import Busy
from unremember.gateway.feeding import Feeds
from unremember.gateway.links import Links
from unremember.gateway.pressure import Pressure
from unremember.model.operations import Operation
from unremember.model.tokens import Token

# The operations that add content, and wait for the tagger. Back-pressure refuses these and no others.
TAGGED = frozenset({"remember", "remember_many", "correct"})
_BURST = 2.0  # Seconds' worth of calls that a rested credential may make at once.


class RateLimit:
    """A token bucket for each credential, kept as the one time at which it will be full again."""

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._depth = max(_BURST, self._interval)
        self._full_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def take(self, key: str, now: float) -> float:
        """0 if the call may go ahead. Otherwise the seconds until one may; a refused call costs nothing."""
        with self._lock:
            owed = max(self._full_at.get(key, now) - now, 0.0) + self._interval
            if owed > self._depth:
                return owed - self._depth
            self._full_at[key] = now + owed
            return 0.0


class Traffic:
    """Safe to share between threads."""

    def __init__(self, links: Links) -> None:
        self.pressure = Pressure(links.settings, links.offsets)
        self.feeds = Feeds(links.settings.partitions)
        self.closes_at = math.inf  # By the monotonic clock.
        self._rates = RateLimit(links.settings.rate_limit)

    def admit(self, token: Token, operation: Operation[Any, Any]) -> None:
        """Raises Busy. Such a refusal is counted and not audited, since an entry for each would add to the load."""
        if wait := self._rates.take(token.key_id, time.monotonic()):
            raise Busy("rate_limited", wait)
        if (cause := self.pressure.cause) and operation.name in TAGGED:
            raise Busy(cause, 30 if cause == "disk_full" else 5)


@cache
def traffic_of(links: Links) -> Traffic:
    return Traffic(links)
