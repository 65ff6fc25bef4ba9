"""Shared state: one value for each key, which a `put` replaces."""

import secrets
from typing import Any

from unremember.client.connection import Connection
from unremember.client.following import Watch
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

    def watch(
        self, /, key: str | None = None, *, prefix: str | None = None, timeout: float | None = None, **fields: Any
    ) -> Watch:
        """The present values of one key, a prefix or all keys, and then each change, as it happens.

        It ends after `timeout` seconds without a change, or never. Takes `subject`, `purpose` and `agent`.
        """
        if key is not None and prefix is not None:
            raise ValueError("give either key or prefix, not both")
        scope = {**fields, "types": ["shared_state"], "key_prefix": prefix if key is None else key}
        return Watch(self._connection, scope, key=key, timeout=timeout)
