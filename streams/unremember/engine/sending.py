"""Sends commands to the gate."""

from unremember.events.commands import Command
from unremember.log import envelopes
from unremember.log.appender import Appender, Outgoing, Position
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings


class Sender(Appender):
    def __init__(self, settings: Settings, keyring: Keyring) -> None:
        super().__init__(settings)
        self._keyring = keyring

    def send(self, *commands: Command) -> list[Position]:
        """On return they are durable, and will be decided in this order. They are not decided yet."""
        return self.append(map(self.sealed, commands))

    def sealed(self, command: Command) -> Outgoing:
        return envelopes.seal_command(command, self._keyring, self._settings.partitions)
