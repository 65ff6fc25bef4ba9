"""A credential's token, and the signature that it puts on a write."""

import hmac
import re
from dataclasses import dataclass, field

KEY_ID_HEADER = "key-id"
SIGNATURE_HEADER = "signature"

# A tenant's name becomes part of a topic's, where Kafka takes "." and "_" for the same character: so no dots.
TENANT_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}"
KEY_ID = re.compile(rf"({TENANT_PATTERN})\.([a-z0-9]{{1,32}})")
_TOKEN = re.compile(rf"unr1\.{KEY_ID.pattern}\.([0-9a-f]{{64}})")


@dataclass(frozen=True)
class Token:
    tenant: str
    credential: str
    secret: bytes = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Token":
        match = _TOKEN.fullmatch(text.strip())
        if match is None:
            raise ValueError("That is not an Unremember token. `unremember key create` gives one.")
        return cls(match[1], match[2], bytes.fromhex(match[3]))

    @property
    def key_id(self) -> str:
        return f"{self.tenant}.{self.credential}"

    @property
    def text(self) -> str:
        return f"unr1.{self.key_id}.{self.secret.hex()}"

    def sign(self, value: bytes) -> bytes:
        return hmac.digest(self.secret, value, "sha256")

    def headers(self, value: bytes) -> list[tuple[str, bytes]]:
        """The Kafka headers that say who produced a record."""
        return [(KEY_ID_HEADER, self.key_id.encode()), (SIGNATURE_HEADER, self.sign(value))]
