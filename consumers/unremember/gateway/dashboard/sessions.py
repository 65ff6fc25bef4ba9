"""Sign-in without a session store: who is signed in is sealed under a key that every gateway derives."""

import hmac
import json
import secrets
from base64 import urlsafe_b64encode
from typing import Any, NamedTuple

from cryptography.fernet import Fernet, InvalidToken

from unremember.model.keyring import Keyring

LIFETIME = 8 * 3600


class Session(NamedTuple):
    """It names a credential and holds no token, so a stolen cookie opens neither the API nor Kafka."""

    tenant: str
    credential: str
    nonce: str


class Seals:
    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring
        # Cookies ignore ports, and one machine may run two deployments.
        self.cookie = f"unremember-{keyring.derive('dashboard', 'cookie').hex()[:8]}"

    def begin(self, tenant: str, credential: str) -> str:
        """The cookie of a new session."""
        return self.seal("session", Session(tenant, credential, secrets.token_hex(16)))

    def session(self, cookie: str) -> Session | None:
        fields = self.open("session", cookie)
        return Session(*fields) if fields else None

    def form_token(self, nonce: str) -> str:
        return hmac.digest(self._keyring.derive("dashboard", "forms"), nonce.encode(), "sha256").hex()

    def seal(self, purpose: str, value: object) -> str:
        # Without padding, which a cookie would have to quote.
        return self._fernet(purpose).encrypt(json.dumps(value).encode()).decode().rstrip("=")

    def open(self, purpose: str, sealed: str) -> Any:
        """None if it is too old, was changed, or was sealed for another purpose."""
        try:
            return json.loads(self._fernet(purpose).decrypt((sealed + "=" * (-len(sealed) % 4)).encode(), LIFETIME))
        except InvalidToken:
            return None

    def _fernet(self, purpose: str) -> Fernet:
        return Fernet(urlsafe_b64encode(self._keyring.derive("dashboard", "seal", purpose)))
