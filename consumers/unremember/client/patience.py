"""Waits out a restart of any part of the deployment."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from unremember.model.errors import Pending, Unavailable

T = TypeVar("T")


@dataclass(frozen=True)
class Patience:
    seconds: float
    on_wait: Callable[[Exception], None] = lambda _: None
    stopped: threading.Event = field(default_factory=threading.Event)

    def within(self, seconds: float) -> "Patience":
        return replace(self, seconds=min(seconds, self.seconds))

    def call(self, attempt: Callable[[], T], left_to_do: Callable[[], int] = lambda: 0) -> T:
        """Try until it succeeds. Its error is raised once `seconds` have passed with no fall in `left_to_do`."""
        left, since = left_to_do(), time.monotonic()
        while True:
            try:
                return attempt()
            except (Unavailable, Pending) as error:
                if left_to_do() < left:
                    left, since = left_to_do(), time.monotonic()
                time_left = self.seconds - (time.monotonic() - since)
                if time_left <= 0:
                    raise
                self.on_wait(error)
                pause = error.retry_after if isinstance(error, Unavailable) else 0
                if self.stopped.wait(min(max(pause, 0.2), time_left)):
                    raise
