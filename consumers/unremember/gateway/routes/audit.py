"""The audit trail over HTTP, replayed from the topic. It is served while Postgres is down too."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse

from unremember.auditor.trail import Trail
from unremember.events.commands import Note
from unremember.events.governance import Credential
from unremember.gateway.api import bearer
from unremember.gateway.busy import Busy
from unremember.gateway.call import calling, genuine
from unremember.gateway.links import Links
from unremember.log.follower import Follower
from unremember.model import auditing, notes
from unremember.model.errors import Refused, Unavailable
from unremember.model.operations import Operation
from unremember.model.results import Problem
from unremember.rules import rights

T = TypeVar("T", bound=auditing.OfTrail)

_JSON_LINES = "application/x-ndjson"
_LINES_IN_A_CHUNK = 200
_PATIENCE = 5.0
# Each replay has Kafka consumers and buffers of its own, for as long as its download takes.
_MOST_REPLAYS, _MOST_OF_A_TENANT = 12, 4
_replays: Counter[str] = Counter()
_replays_changed = threading.Condition()


def mount(app: FastAPI, links: Links) -> None:
    for request in (auditing.OfTrail, auditing.LatestEntries):
        request.model_rebuild()  # Requests are built lazily, and FastAPI needs them built.

    @app.get(auditing.KEY_PATH, summary="The public key of checkpoints and receipts", operation_id="audit_key")
    async def key() -> auditing.PublicKey:
        return auditing.PublicKey(public_key=notes.public_key_of(links.keyring.signing_key))

    @app.post(**_described(auditing.EXPORT, {200: {"content": {_JSON_LINES: {}}}}), response_class=StreamingResponse)
    def export(http: Request, body: auditing.OfTrail) -> StreamingResponse:
        chunks = bundle_chunks(links, bearer(http), body)
        first = next(chunks)  # What can be refused is refused before the status is sent.
        return StreamingResponse(chain([first], chunks), media_type=_JSON_LINES, headers={"Cache-Control": "no-store"})

    @app.post(**_described(auditing.CHECKPOINT, {}))
    def checkpoint(http: Request, body: auditing.OfTrail) -> auditing.SignedCheckpoint:
        with opened(links, bearer(http), auditing.CHECKPOINT, body) as (trail, request):
            return trail.checkpoint(request)

    @app.post(**_described(auditing.SHOW, {}))
    def show(http: Request, body: auditing.LatestEntries) -> auditing.Entries:
        with opened(links, bearer(http), auditing.SHOW, body) as (trail, request):
            return trail.show(request)


def bundle_chunks(links: Links, token: str, request: auditing.OfTrail) -> Iterator[bytes]:
    with opened(links, token, auditing.EXPORT, request) as (trail, request):
        lines = trail.export(request)
        while chunk := b"".join(islice(lines, _LINES_IN_A_CHUNK)):
            yield chunk


@contextmanager
def opened(links: Links, token: str, operation: Operation[T, Any], request: T) -> Iterator[tuple[Trail, T]]:
    """The trail that this token may read, and the request to read it with."""
    try:
        with calling(links, token, operation) as call:
            credential, tenant = call.credential, rights.tenant_for(call.credential, request.tenant)
    except Busy:
        raise
    except Unavailable:
        credential, tenant = _permitted_by_kafka(links, token, operation, request)
        request = request.model_copy(update={"wait": min(request.wait, 1)})  # The gate needs Postgres too.
    with _replaying(credential.tenant):
        yield Trail(links.settings, links.keyring, links.sender.send, tenant, credential.initiator), request


@contextmanager
def _replaying(tenant: str) -> Iterator[None]:
    with _replays_changed:
        if not _replays_changed.wait_for(
            lambda: _replays[tenant] < _MOST_OF_A_TENANT and _replays.total() < _MOST_REPLAYS, _PATIENCE
        ):
            raise Unavailable("gateway", "Too many audit trails are being read. Try again.", retry_after=_PATIENCE)
        _replays[tenant] += 1
    try:
        yield
    finally:
        with _replays_changed:
            _replays[tenant] -= 1
            _replays_changed.notify_all()


def _permitted_by_kafka(
    links: Links, text: str, operation: Operation[Any, Any], request: auditing.OfTrail
) -> tuple[Credential, str]:
    """Kafka holds every revocation that has returned, so its word on a credential is as good as the database's."""
    token = genuine(links, text)
    with Follower(links.settings, Credential) as follower:
        follower.aim_at_end()
        follower.reach(links.partition(token.tenant), _PATIENCE)
        found = follower.credentials.get((token.tenant, token.credential))
    try:
        credential = rights.permit(found, operation)
        return credential, rights.tenant_for(credential, request.tenant)
    except Refused as refusal:
        if found is not None:
            reason = refusal.reason.value
            links.sender.send(
                Note(tenant=found.tenant, initiator=found.initiator, action=operation.name, reason=reason)
            )
        raise


def _described(operation: Operation[Any, Any], success: dict[int, Any]) -> dict[str, Any]:
    return {
        "path": operation.path,
        "summary": operation.summary,
        "operation_id": operation.name.replace("/", "_"),
        "responses": success | {status: {"model": Problem} for status in (401, 403, 404, 408, 413, 422, 429, 431, 503)},
        "openapi_extra": {"security": [{"token": []}]},
    }
