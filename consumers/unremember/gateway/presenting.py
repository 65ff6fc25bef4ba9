"""Stored facts, as callers get them."""

import json
from collections.abc import Iterable
from typing import Any

from unremember.events.facts import Body
from unremember.events.views import Stored
from unremember.model.clock import moment
from unremember.model.content import from_text
from unremember.model.errors import Pending, Refused, Unavailable
from unremember.model.results import Problem, Record, Revised

_FROM_STATE = (
    *("id", "checksum", "type", "tenant", "author", "owner", "agent", "pipeline", "origin", "derived_from"),
    *("derivation", "purpose", "limited_by", "policy_ids", "legal_basis", "pii_categories", "revision"),
    *("replaceable", "turn"),
)
_FROM_BODY = ("key", "subject", "about", "thread", "source")
_TIMES = ("recorded_at", "valid_from", "valid_to", "superseded_at", "expires_at", "review_by")


def record(stored: Stored, score: float | None = None) -> Record:
    state, body = stored.state, stored.text
    fields: dict[str, Any] = {name: getattr(state, name) for name in _FROM_STATE}
    fields |= {name: getattr(body, name) for name in _FROM_BODY}
    fields |= {name: moment(getattr(state, name)) for name in _TIMES}
    return Record(
        content=from_text(body.content, body.content_is_json),
        metadata=json.loads(body.metadata),
        revised_at=moment(body.at),
        renewed_at=moment(state.clock_start) if state.clock_start > state.recorded_at else None,
        purge_strategy=state.strategy,
        status=stored.status,
        score=score,
        **fields,
    )


def revisions(bodies: Iterable[Body]) -> list[Revised]:
    return [
        Revised(revision=body.revision, at=moment(body.at), content=from_text(body.content, body.content_is_json))
        for body in bodies
    ]


def problem(error: Refused | Pending | Unavailable | ValueError) -> Problem:
    if isinstance(error, Refused):
        return Problem(reason=error.reason.value, message=error.message, count=error.count)
    if isinstance(error, Pending):
        return Problem(reason="pending", message=str(error), id=error.id)
    if isinstance(error, Unavailable):
        return Problem(reason="unavailable", message=str(error), service=error.service)
    return Problem(reason="invalid", message=str(error))
