"""The audit trail through a gateway, for an auditor who has only a URL and a token."""

from collections.abc import Iterator

import urllib3

from unremember.client.connection import Connection
from unremember.model import auditing
from unremember.model.errors import Unavailable

_PATIENCE = 600.0  # The gateway may have a long stretch of other tenants' entries to pass over.


class RemoteTrail:
    """Has the methods of `unremember.auditor.trail.Trail`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def public_key(self) -> str:
        return auditing.PublicKey.model_validate_json(
            self._connection.request("GET", auditing.KEY_PATH).data
        ).public_key

    def export(self, request: auditing.OfTrail) -> Iterator[bytes]:
        body = request.model_dump_json().encode()
        response = self._connection.request("POST", auditing.EXPORT.path, body, _PATIENCE, stream=True)
        try:
            yield from response.stream(2**16)
        except urllib3.exceptions.HTTPError:
            raise Unavailable("gateway", "The download broke off, and nothing was saved. Try again.") from None
        finally:
            response.close()
            response.release_conn()

    def checkpoint(self, request: auditing.OfTrail) -> auditing.SignedCheckpoint:
        return self._connection.send(auditing.CHECKPOINT, request.model_dump_json().encode(), _PATIENCE)

    def show(self, request: auditing.LatestEntries) -> auditing.Entries:
        return self._connection.send(auditing.SHOW, request.model_dump_json().encode(), _PATIENCE)
