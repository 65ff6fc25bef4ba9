"""What a janitor's chore, or an operator's command, works with."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property

from unremember.engine.sending import Sender
from unremember.events import topics
from unremember.events.commands import Command
from unremember.events.governance import Cursor
from unremember.log.offsets import Offsets
from unremember.log.reader import Reader
from unremember.model.errors import Unavailable
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.store import governance
from unremember.store.database import Database, connect, translated
from unremember.vault.open import open_vault
from unremember.vault.vault import Vault


@dataclass(frozen=True)
class Desk:
    settings: Settings
    keyring: Keyring
    db: Database
    sender: Sender

    @cached_property
    def offsets(self) -> Offsets:
        return Offsets(self.settings)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.settings)

    @cached_property
    def vault(self) -> Vault:
        return open_vault(self.settings, self.keyring)

    def order(self, *commands: Command, timeout: float = 120) -> None:
        """Send commands, and return once the gate has decided them."""
        deadline = time.monotonic() + timeout
        for partition, offset in dict(self.sender.send(*commands)).items():
            while (cursor := self.cursor(partition)) is None or cursor.next_offset <= offset:
                if time.monotonic() > deadline:
                    raise Unavailable("gate", "The gate has not decided this yet. Check `unremember status`.")
                time.sleep(0.01)

    def cursor(self, partition: int) -> Cursor | None:
        return governance.one(self.db, Cursor, topics.SYSTEM_TENANT, str(partition))


@contextmanager
def open_desk(settings: Settings, name: str = "unremember") -> Iterator[Desk]:
    """A desk with connections of its own, under this name in Postgres."""
    keyring = Keyring.load(settings.keyring)
    with Sender(settings, keyring) as sender, closing(connect(settings, name)) as db, translated():
        yield Desk(settings, keyring, db, sender)
