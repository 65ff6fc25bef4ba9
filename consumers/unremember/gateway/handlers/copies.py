"""Managed copies: registering, confirming and retiring."""

from datetime import timedelta

from unremember.events import governance as facts
from unremember.events.commands import UpdateCopy
from unremember.gateway.call import Call, handles
from unremember.model import following as f
from unremember.model.clock import micros, moment
from unremember.model.errors import Refused
from unremember.model.governing import Nothing
from unremember.model.reasons import Reason
from unremember.store import governance


@handles(f.REGISTER_COPY)
def register(call: Call, request: f.RegisterCopy) -> f.Copy:
    call.order(call.command(UpdateCopy, name=request.name, deadline=micros(request.deadline)), request.timeout)
    return _named(call, request.name)


@handles(f.CONFIRM_COPY)
def confirm(call: Call, request: f.ConfirmCopy) -> f.Copy:
    call.order(call.command(UpdateCopy, name=request.name, confirmed=request.cursor), request.timeout)
    return _named(call, request.name)


@handles(f.RETIRE_COPY)
def retire(call: Call, request: f.NamesCopy) -> f.Copy:
    copy = _named(call, request.name)
    call.order(call.command(UpdateCopy, name=request.name, retire=True), request.timeout)
    return copy


@handles(f.COPIES)
def copies(call: Call, _: Nothing) -> list[f.Copy]:
    return [_copy(each) for each in governance.where(call.db, facts.Copy, call.tenant, "true ORDER BY id")]


def _named(call: Call, name: str) -> f.Copy:
    found = governance.one(call.db, facts.Copy, call.tenant, name)
    if found is None:
        raise Refused(Reason.NOT_FOUND, "No managed copy has that name. `unremember copy list` shows them.")
    return _copy(found)


def _copy(copy: facts.Copy) -> f.Copy:
    return f.Copy(
        name=copy.id,
        credential=copy.credential,
        registered_at=moment(copy.registered_at),
        deadline=timedelta(microseconds=copy.deadline),
        confirmed=copy.confirmed,
        confirmed_at=moment(copy.confirmed_at),
    )
