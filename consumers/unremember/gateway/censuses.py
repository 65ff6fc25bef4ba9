"""Counts a tenant's memories without making a page wait for a large tenant."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cache

from unremember.gateway.links import Links
from unremember.model.oversight import Census
from unremember.store import oversight

_PATIENCE = 0.12
# After a slow count the next one waits this many times as long as it took, so that counting cannot hog Postgres.
_REST = 10


@dataclass
class _Tally:
    latest: Census | None = None
    counting: Future[None] | None = None
    rests_until: float = 0


class Censuses:
    """Safe to share between threads."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._tallies: dict[str, _Tally] = {}
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(2, "census")

    def of(self, tenant: str) -> Census | None:
        """A new count if one can be had at once. Otherwise the last one, or None while the first is being made."""
        with self._lock:
            tally = self._tallies.setdefault(tenant, _Tally())
            if tally.counting is None and tally.rests_until <= time.monotonic():
                tally.counting = self._threads.submit(self._count, tenant, tally)
            counting = tally.counting
        if counting and wait([counting], _PATIENCE).done:
            counting.result()
        return tally.latest

    def _count(self, tenant: str, tally: _Tally) -> None:
        began = time.monotonic()
        try:
            with self._links.view(tenant) as view:
                tally.latest = oversight.census(view.db, tenant, view.now)
            if (took := time.monotonic() - began) > _PATIENCE:
                tally.rests_until = time.monotonic() + _REST * took
        finally:
            with self._lock:
                tally.counting = None


censuses = cache(Censuses)
