"""Holds and restrictions."""

import secrets
from datetime import datetime
from typing import Any

from unremember.engine.holding import existing
from unremember.events import commands
from unremember.events import governance as facts
from unremember.gateway.call import Call, handles
from unremember.gateway.handlers.forgetting import selector_of
from unremember.model import governing
from unremember.model import operations as op
from unremember.model.clock import DAY, micros, moment
from unremember.model.results import Hold, Released
from unremember.store import governance, holds

_REVIEW_AFTER = 90 * DAY


@handles(op.HOLD)
def place(call: Call, request: governing.PlaceHold) -> Hold:
    selector = selector_of(request, call.marker)
    # A hold on a person keeps all that an erasure by their name would reach, not only what they are the subject of.
    widened = {call.marker.scope(request.subject): call.marker.person(request.subject)} if request.subject else {}
    marks = [widened.get(mark, mark) for mark in selector.marks]
    return _place(call, request, restricts=False, marks=marks, ids=selector.ids, owner=request.owner)


@handles(op.RESTRICT)
def restrict(call: Call, request: governing.Restrict) -> Hold:
    return _place(call, request, restricts=True, marks=[call.marker.person(request.subject)], ids=[], owner=None)


@handles(op.RELEASE)
def release(call: Call, request: governing.Release) -> Released:
    if request.dry_run:
        hold = existing(call.db, call.tenant, request.id)
        freed = holds.kept_only_by(call.db, hold, call.now)
        call.note(action="preview", detail="release", count=freed, case=hold.case)
        return Released(id=request.id, released=False, purged=freed)
    entry = call.order(call.command(commands.ReleaseHold, hold=request.id), request.timeout, pending=request.id)
    return Released(id=request.id, released=True, purged=entry.count or 0)


@handles(op.REVIEW_HOLD)
def review_hold(call: Call, request: governing.ReviewHold) -> Hold:
    command = call.command(commands.ReviewHold, hold=request.id, review_by=_review_by(call, request.review_by))
    call.order(command, request.timeout, pending=request.id)
    return shown(call, existing(call.db, call.tenant, request.id))


@handles(op.HOLDS)
def listing(call: Call, _: governing.Nothing) -> list[Hold]:
    return [shown(call, hold) for hold in governance.where(call.db, facts.Hold, call.tenant, "true ORDER BY review_by")]


def shown(call: Call, hold: facts.Hold) -> Hold:
    return Hold(
        id=hold.id,
        kind="restriction" if hold.restricts else "hold",
        case=hold.case,
        owner=hold.owner,
        placed_at=moment(hold.placed_at),
        review_by=moment(hold.review_by),
        count=holds.covered(call.db, hold),
    )


def _place(call: Call, request: governing.PlaceHold | governing.Restrict, *, owner: str | None, **cover: Any) -> Hold:
    hold = facts.Hold(
        tenant=call.tenant,
        id=secrets.token_hex(8),
        case=request.case,
        owner=owner or call.credential.initiator,
        review_by=_review_by(call, request.review_by),
        **cover,
    )
    call.order(call.command(commands.PlaceHold, hold=hold, case=hold.case), request.timeout, pending=hold.id)
    return shown(call, existing(call.db, call.tenant, hold.id))


def _review_by(call: Call, named: datetime | None) -> int:
    return call.now + _REVIEW_AFTER if named is None else micros(named)
