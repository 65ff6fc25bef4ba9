"""The protocol of a managed copy: register, receive purges, carry them out, and only then confirm."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import timedelta
from typing import Self

from unremember.client import AsyncMemory, Memory
from unremember.client.asynchronous import synchronous
from unremember.model import following as f
from unremember.model.logs import describe

log = logging.getLogger(__name__)
_LONGEST_PAUSE = 10.0


class ManagedCopy(ABC):
    """Write `purge` and `clear`. Both may be called again for the same thing, and must raise if they fail.

    The gateway keeps the copy's place, so after a crash it goes on from its last confirmation. Each store needs a
    name of its own, since whoever confirms under a name speaks for all that is held under it.
    """

    wait = 1.0  # The longest time between two calls of `caught_up`, while all is well.

    def __init__(self, memory: Memory | AsyncMemory, name: str, *, deadline: timedelta | str = "1h") -> None:
        """Registers it: from now on receipts wait for it, and call it overdue after `deadline`."""
        self.memory, self.name = synchronous(memory), name
        self.registration = self.memory.call(f.REGISTER_COPY, {"name": name, "deadline": deadline})
        self._cursor = self.registration.confirmed
        self._owing = False
        self._turn = threading.Lock()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    @abstractmethod
    def purge(self, ids: Sequence[str]) -> None:
        """Drop these memories. Most will be ones that this copy never held."""

    @abstractmethod
    def clear(self) -> None:
        """Drop everything: a person was restricted, or the log was restored, and neither names ids."""

    def caught_up(self) -> None:  # noqa: B027
        """Called when no purge is left to do, at least every `wait` seconds."""

    def sync(self, wait: float = 0) -> None:
        """Carry out and confirm every purge so far. After an error, the next call gets the same purges again."""
        with self._turn:
            more = True
            while more:
                found = self.memory.call(f.CHANGES, {"after": self._cursor, "wait": 0 if self._owing else wait})
                if found.reset:
                    self.clear()
                elif found.revoked or found.outdated:
                    self.purge([*found.revoked, *found.outdated])
                self._cursor, more, wait = found.cursor, found.more, 0
                self._owing |= found.awaited or found.reset
            if self._owing:
                self.memory.call(f.CONFIRM_COPY, {"name": self.name, "cursor": self._cursor})
                self._owing = False
            self.caught_up()

    def start(self) -> Self:
        """Catch up, then keep up in the background. A failure there is logged, and tried again until it works."""
        self.sync()
        if self._thread is None:
            self._stopping.clear()
            self._thread = threading.Thread(target=self._follow, name="managed-copy", daemon=True)
            self._thread.start()
        return self

    def stop(self) -> None:
        """It stays registered, so receipts wait until it runs again."""
        self._stopping.set()
        if self._thread is not None:
            self._thread.join()
            self._thread = None

    def retire(self) -> None:
        """Empty it, and tell receipts to stop waiting for it."""
        self.stop()
        self.clear()
        self.memory.retire_copy(self.name)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _follow(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            try:
                self.sync(self.wait)
                pause = 0.0
            except Exception as error:
                log.warning("The managed copy %s is behind, and will try again: %s", self.name, describe(error))
                pause = min(2 * pause + 0.1, _LONGEST_PAUSE)
