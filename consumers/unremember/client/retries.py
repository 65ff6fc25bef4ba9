"""Runs jobs in the background, each by one thread at a time, and again after a growing pause while it fails."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

from unremember.model.errors import Refused
from unremember.model.logs import describe
from unremember.model.reasons import Reason

log = logging.getLogger(__name__)
J = TypeVar("J", bound=Hashable)
_LONGEST_PAUSE = 300.0


class Retries(Generic[J]):
    def __init__(self, work: Callable[[J], object], name: str) -> None:
        self._work, self._name = work, name
        # The interpreter waits for this pool as it exits, so a script's queued jobs get their first attempt.
        self._pool = ThreadPoolExecutor(4, name.lower())
        self._changed = threading.Condition()
        self._running: dict[J, bool] = {}  # Whether it was asked for again meanwhile.
        self._paused: dict[J, tuple[float, float]] = {}  # When it is due, and how long the pause is.
        self._waker: threading.Thread | None = None
        self._closed = False

    def add(self, job: J, *, unless_known: bool = False) -> None:
        with self._changed:
            if unless_known and (job in self._running or job in self._paused):
                return
            if job in self._running:
                self._running[job] = True
            else:
                self._submit(job)

    def close(self) -> None:
        """Waits for what is running or queued. What has failed is not tried again."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._pool.shutdown()

    def _submit(self, job: J) -> None:
        _, pause = self._paused.pop(job, (0, 0.25))
        with suppress(RuntimeError):  # The pool has been shut down.
            self._pool.submit(self._run, job, pause)
            self._running[job] = False

    def _run(self, job: J, pause: float) -> None:
        while True:
            failed = self._fails(job)
            with self._changed:
                if self._running[job]:
                    self._running[job] = False
                    continue
                del self._running[job]
                if failed and not self._closed:
                    self._pause(job, min(2 * pause, _LONGEST_PAUSE))
                return

    def _fails(self, job: J) -> bool:
        try:
            self._work(job)
        except Exception as error:
            log.warning("%s failed: %s", self._name, describe(error))
            return not (isinstance(error, Refused) and error.reason in (Reason.UNAUTHENTICATED, Reason.FORBIDDEN))
        return False

    def _pause(self, job: J, pause: float) -> None:
        self._paused[job] = time.monotonic() + pause, pause
        if self._waker is None:
            self._waker = threading.Thread(target=self._wake, name="retries", daemon=True)
            self._waker.start()
        self._changed.notify()

    def _wake(self) -> None:
        with self._changed:
            while not self._closed:
                now = time.monotonic()
                for job in [job for job, (due, _) in self._paused.items() if due <= now]:
                    self._submit(job)
                self._changed.wait(min((due - now for due, _ in self._paused.values()), default=None))
