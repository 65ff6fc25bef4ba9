"""Writes and commands as signed Kafka records. A record does not say who produced it, so its headers do."""

import hmac

from unremember.events import codec, topics
from unremember.events.commands import Command, Note
from unremember.events.writes import Write
from unremember.log.appender import Outgoing
from unremember.log.reader import Incoming
from unremember.model.keyring import Keyring
from unremember.model.tokens import KEY_ID, KEY_ID_HEADER, SIGNATURE_HEADER, Token

# The key of a command that nobody waits for, and which the gate may leave for a moment to decide several at once.
UNHURRIED = b"note"
# The key of a record that is there only to make a segment roll. It has no value, and is passed over.
PADDING = b"\0padding"


def seal_write(write: Write, token: Token) -> Outgoing:
    value = codec.encode(write)
    return Outgoing(topics.MEMORY, value, (write.subject or token.tenant).encode(), token.headers(value))


def writer_of(record: Incoming, keyring: Keyring) -> Token | None:
    """Whose signature the record carries, if anyone's."""
    named = KEY_ID.fullmatch(record.header(KEY_ID_HEADER).decode("latin-1"))
    token = named and keyring.token(named[1], named[2])
    return token if token and hmac.compare_digest(token.sign(record.value), record.header(SIGNATURE_HEADER)) else None


def seal_command(command: Command, keyring: Keyring, partitions: int) -> Outgoing:
    value = codec.encode(command)
    return Outgoing(
        topics.COMMANDS,
        value,
        UNHURRIED if isinstance(command, Note) and not command.request else None,
        [(SIGNATURE_HEADER, _signature(value, keyring))],
        topics.partition_of(command.tenant, partitions),
    )


def open_command(record: Incoming, keyring: Keyring) -> Command | None:
    """None unless a holder of the keyring sent it. A signed command that cannot be read is an error."""
    if not hmac.compare_digest(_signature(record.value, keyring), record.header(SIGNATURE_HEADER)):
        return None
    return codec.decode(record.value, Command)


def is_padding(record: Incoming) -> bool:
    return record.key == PADDING and not record.value


def _signature(value: bytes, keyring: Keyring) -> bytes:
    return hmac.digest(keyring.derive("commands"), value, "sha256")
