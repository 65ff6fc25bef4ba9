"""How a backup lies in the vault: numbered parts, and a manifest that is written last and lists them."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from unremember.events import topics
from unremember.model.errors import Misconfigured
from unremember.vault.folders import BACKUPS
from unremember.vault.vault import Vault

FORMAT = 1
Pair = tuple[bytes, bytes]  # A record's key and value.

_PART_BYTES = 4 * 2**20
_MANIFEST = "/manifest-"  # Followed by the keyring's fingerprint, to tell a wrong keyring from damage.


class Share(msgspec.Struct):
    """One partition, as it was when a step ended."""

    time: int
    offsets: dict[str, int]
    memories: int
    contracts: list[str]  # The parts that hold no content: states, remnants and lineage.
    bodies: list[str]
    size: int


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    id: str
    fingerprint: str
    log: str
    embedder: str
    started_at: int
    expires_at: int
    shares: list[Share]

    @property
    def memories(self) -> int:
        return sum(share.memories for share in self.shares)

    def time_of(self, tenant: str) -> int:
        """It holds all that the gate had decided for this tenant by then, and nothing later."""
        return self.shares[topics.partition_of(tenant, len(self.shares)) % len(self.shares)].time


class Parts:
    """Stores records as they come, a few megabytes at a time."""

    def __init__(self, vault: Vault, prefix: str) -> None:
        self.names: list[str] = []
        self.size = 0
        self._vault, self._prefix = vault, prefix
        self._waiting: list[Pair] = []
        self._stored = 0

    def add(self, key: bytes, value: bytes) -> None:
        self._waiting.append((key, value))
        self.size += len(key) + len(value)
        if self.size - self._stored >= _PART_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            self.names.append(f"{self._prefix}-{len(self.names)}")
            self._vault.put(BACKUPS, self.names[-1], msgspec.msgpack.encode(self._waiting))
            self._waiting, self._stored = [], self.size


def seal(vault: Vault, manifest: Manifest) -> None:
    vault.put(BACKUPS, manifest.id + _MANIFEST + manifest.fingerprint, msgspec.json.encode(manifest))


def ids(vault: Vault, fingerprint: str) -> list[str]:
    """This keyring's finished backups, oldest first."""
    return [name.partition("/")[0] for name in vault.names(BACKUPS) if name.endswith(_MANIFEST + fingerprint)]


def manifest(vault: Vault, id: str, fingerprint: str) -> Manifest:
    names = vault.names(BACKUPS, id + _MANIFEST) if re.fullmatch(r"[0-9a-z-]{1,64}", id) else []
    if not names:
        raise ValueError(
            "The vault has no finished backup with that id: it may have expired. Nothing was changed. "
            "`unremember backup --list` shows those in the vault that UNREMEMBER_VAULT names."
        )
    if (owner := names[0].removeprefix(id + _MANIFEST)) != fingerprint:
        raise Misconfigured(
            f"The backup {id} was made with the keyring {owner}, and this one is {fingerprint}. Nothing was changed. "
            "Put the right one in place with `unremember keyring import`, under a new UNREMEMBER_HOME if need be."
        )
    fields = msgspec.json.decode(_whole(vault, names[0]))
    if fields["format"] > FORMAT:
        raise Misconfigured(f"The backup {id} was made by a later release. Upgrade Unremember.")
    return msgspec.convert(fields, Manifest)


def verify(vault: Vault, backup: Manifest) -> None:
    """Raises Misconfigured unless every part is there and is what was written."""
    for share in backup.shares:
        for name in (*share.contracts, *share.bodies):
            _whole(vault, name)


def read(vault: Vault, names: Iterable[str]) -> Iterator[list[Pair]]:
    return (msgspec.msgpack.decode(_whole(vault, name), type=list[Pair]) for name in names)


def delete(vault: Vault, folder: str) -> None:
    """The manifest goes first, so that half a backup is never listed."""
    names = vault.names(BACKUPS, folder + "/")
    vault.delete(BACKUPS, [name for name in names if _MANIFEST in name])
    vault.delete(BACKUPS, names)


def _whole(vault: Vault, name: str) -> bytes:
    if (data := vault.get(BACKUPS, name)) is None:
        raise Misconfigured(
            f"The backup is damaged: {BACKUPS.name}/{name} is missing from the vault. Nothing was changed. "
            "Put back a whole copy, or choose another backup."
        )
    return data
