"""The keyring: a master secret from which every other secret derives, and the audit signing key."""

import hmac
import json
import os
import secrets
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from unremember.model.errors import Misconfigured
from unremember.model.marks import Marker
from unremember.model.tokens import Token

FORMAT = 1


@dataclass(frozen=True)
class Keyring:
    master: bytes = field(repr=False)
    signing_seed: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> "Keyring":
        return cls(secrets.token_bytes(32), secrets.token_bytes(32))

    @classmethod
    def parse(cls, text: str | bytes) -> "Keyring":
        try:
            fields = json.loads(text)
            keyring = cls(bytes.fromhex(fields["master"]), bytes.fromhex(fields["signing_seed"]))
            if fields["format"] == FORMAT and len(keyring.master) == len(keyring.signing_seed) == 32:
                return keyring
        except (ValueError, KeyError, TypeError):
            pass
        raise Misconfigured("The keyring is damaged, or comes from a later release. Restore it from your copy.")

    @classmethod
    def load(cls, path: Path) -> "Keyring":
        try:
            return cls.parse(path.read_bytes())
        except OSError as error:
            raise Misconfigured(
                f"Cannot read the keyring {path} ({error.strerror}). Set UNREMEMBER_KEYRING, put your copy there with "
                "`unremember keyring import`, or start anew with `unremember init`."
            ) from None

    def dump(self) -> str:
        return json.dumps({"format": FORMAT, "master": self.master.hex(), "signing_seed": self.signing_seed.hex()})

    def save(self, path: Path) -> None:
        """Write a new file that only its owner can read. An existing keyring is never replaced."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(self.dump())
            file.flush()
            os.fsync(file.fileno())

    def derive(self, *purpose: str) -> bytes:
        """A 32-byte secret for one purpose. No part may hold a NUL."""
        return hmac.digest(self.master, "\0".join(purpose).encode(), "sha256")

    @cached_property
    def fingerprint(self) -> str:
        return self.derive("fingerprint", self.signing_seed.hex()).hex()[:16]

    @cached_property
    def signing_key(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self.signing_seed)

    def token(self, tenant: str, credential: str) -> Token:
        """A credential's token. Its secret is derived, so no store holds it."""
        return Token(tenant, credential, self.derive("credential", tenant, credential))

    def root_token(self) -> Token:
        """The token of the operator's credential, which `init` creates."""
        return self.token(DEFAULT_TENANT, ROOT_CREDENTIAL)

    def marker(self, tenant: str) -> Marker:
        return _marker(self, tenant)


DEFAULT_TENANT = "default"
ROOT_CREDENTIAL = "root"


@lru_cache(maxsize=4096)
def _marker(keyring: Keyring, tenant: str) -> Marker:
    return Marker(keyring.derive("tenant", tenant))
