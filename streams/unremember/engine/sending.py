"""Sends commands to the gate."""

from unremember.events.commands import Command
from unremember.log import envelopes
from unremember.log.appender import Appender, Position
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings


class Sender(Appender):
    def __init__(self, settings: Settings, keyring: Keyring) -> None:
        super().__init__(settings)
        self._keyring = keyring

    def send(self, *commands: Command) -> list[Position]:
        """On return they are durable, and will be decided in this order. They are not decided yet."""
        partitions = self._settings.partitions
        return self.append(envelopes.seal_command(command, self._keyring, partitions) for command in commands)
