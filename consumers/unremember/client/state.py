"""Shared state: one value for each key, which a `put` replaces."""

import secrets
from typing import Any

from unremember.client.connection import Connection
from unremember.model import operations as op
from unremember.model.content import Content
from unremember.model.results import Receipt, Record


class State:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def put(self, /, key: str, value: Content, **fields: Any) -> Record:
        """Takes the fields of `remember`. With `if_revision`, it replaces only that revision; 0 means if absent."""
        own = {"key": key, "content": value, "type": "shared_state"}
        return self._connection.call(op.REMEMBER, {"idempotency_key": secrets.token_hex(16), **fields, **own})

    def get(self, /, key: str, **fields: Any) -> Record | None:
        return next(iter(self._connection.call(op.GET_VALUES, {"keys": [key], **fields})), None)

    def delete(self, /, key: str, **fields: Any) -> Receipt:
        """Takes `if_revision`. It leaves no tombstone, so the key can be used again."""
        return self._connection.call(op.DELETE_VALUES, {"keys": [key], **fields})
