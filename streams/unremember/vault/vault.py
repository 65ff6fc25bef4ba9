"""The vault: named, encrypted objects outside Kafka and Postgres."""

import os
import re
from collections.abc import Collection, Iterable
from typing import Protocol

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from unremember.model.errors import Misconfigured
from unremember.model.keyring import Keyring
from unremember.vault.folders import FOLDERS, Folder

LARGEST_OBJECT = 2**30

_FORMAT = b"\x01"
_NONCE_BYTES = 12
# The suffix lets "a" and "a/b" both exist on a file system, and keeps strangers' files out of a listing.
_SUFFIX = ".sealed"
_SEGMENT = rf"[A-Za-z0-9_-][A-Za-z0-9._:=-]{{0,199}}(?<!{re.escape(_SUFFIX)})"
_NAME = re.compile(rf"{_SEGMENT}(?:/{_SEGMENT})*")
_LONGEST_NAME = 512


class Storage(Protocol):
    """Bytes by path. A path is a folder's name and an object's, checked already and joined by "/"."""

    def write(self, path: str, data: bytes) -> None: ...
    def read(self, path: str) -> bytes | None: ...
    def paths(self, prefix: str) -> list[str]: ...
    def remove(self, folder: str, paths: Collection[str]) -> None: ...
    def folders(self) -> set[str]: ...


class Vault:
    """Safe to share between threads. Every call raises Unavailable("vault") in an outage, and may be repeated.

    Names are not encrypted, so they must hold no content.
    """

    def __init__(self, storage: Storage, keyring: Keyring) -> None:
        self._storage = storage
        self._ciphers = {folder.name: AESGCM(keyring.derive("vault", folder.name)) for folder in FOLDERS}

    def put(self, folder: Folder, name: str, data: bytes) -> None:
        """Store or replace an object. On return it is durable; a reader sees all of it or none."""
        path = _path(folder, name)
        if len(data) > LARGEST_OBJECT:
            raise ValueError("A vault object can hold 1 GiB at most. Nothing was stored: split it.")
        nonce = os.urandom(_NONCE_BYTES)
        sealed = self._ciphers[folder.name].encrypt(nonce, data, _FORMAT + path.encode())
        self._storage.write(path, b"".join((_FORMAT, nonce, sealed)))

    def get(self, folder: Folder, name: str) -> bytes | None:
        """Exactly what was put under this name, or None if nothing is there."""
        path = _path(folder, name)
        stored = self._storage.read(path)
        if stored is None:
            return None
        nonce, sealed = stored[1 : 1 + _NONCE_BYTES], memoryview(stored)[1 + _NONCE_BYTES :]
        if stored.startswith(_FORMAT) and sealed:
            try:
                return self._ciphers[folder.name].decrypt(nonce, sealed, _FORMAT + path.encode())
            except InvalidTag:
                pass
        raise Misconfigured(
            f"The vault's {folder.name}/{name} is damaged, or was written with another keyring or a later release. "
            "It was left as it is. Check UNREMEMBER_KEYRING, or put back a good copy."
        )

    def names(self, folder: Folder, prefix: str = "") -> list[str]:
        """All the folder's names that start with the prefix, sorted."""
        if prefix and not _NAME.fullmatch(prefix + "x"):
            return []
        top = f"{folder.name}/"
        found = [path[len(top) : -len(_SUFFIX)] for path in self._storage.paths(top + prefix) if path.endswith(_SUFFIX)]
        return sorted(name for name in found if name.startswith(prefix) and _NAME.fullmatch(name))

    def delete(self, folder: Folder, names: Iterable[str]) -> None:
        """Remove every version of these objects, and what interrupted writes left. Missing names are no error."""
        if isinstance(names, str):
            raise ValueError("Give a list of names, not one name. Nothing was deleted.")
        self._storage.remove(folder.name, {_path(folder, name) for name in names})

    def folders(self) -> set[str]:
        """The top-level folders that are really there, declared or not."""
        return self._storage.folders()


def _path(folder: Folder, name: str) -> str:
    if folder not in FOLDERS:
        raise ValueError("That folder is not in FOLDERS, which declares how erasure reaches each one.")
    if len(name) > _LONGEST_NAME or not _NAME.fullmatch(name):
        raise ValueError(
            f'A name in the vault has up to {_LONGEST_NAME} letters, digits and "._:=-", in parts joined by "/". '
            "No part may be empty or start with a dot. Nothing changed."
        )
    return f"{folder.name}/{name}{_SUFFIX}"
