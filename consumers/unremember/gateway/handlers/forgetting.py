"""Forgetting, deleting, erasing and offboarding. Each names its memories by marks, and can be previewed."""

from collections.abc import Iterable
from typing import Any

from unremember.engine import credentials, forgetting, purging
from unremember.events import commands
from unremember.events.commands import Selector
from unremember.events.governance import Credential
from unremember.gateway.call import Call, handles
from unremember.gateway.handlers.receipts import preview, signed_receipt
from unremember.model import governing, requests
from unremember.model import operations as op
from unremember.model.clock import micros
from unremember.model.marks import Marker
from unremember.model.results import Counted, Offboarded, Receipt
from unremember.pii.identifiers import normalise
from unremember.rules import rights
from unremember.store import governance


@handles(op.FORGET)
def forget(call: Call, request: requests.Forget) -> Receipt:
    selector = selector_of(request, call.marker)
    scope = request.subject and call.marker.scope(request.subject)
    command = _command(call, request, kind="forget", selector=selector, scope=scope, tombstone=request.tombstone)
    return _carry_out(call, request, command)


@handles(op.DELETE_VALUES)
def delete_values(call: Call, request: requests.DeleteValues) -> Receipt:
    marker, purpose = call.marker, rights.purpose_for(call.credential, request.purpose)
    rights.require(rights.may_write(call.credential, marker, marker.scope(request.subject), purpose))
    slots = Selector(any_of=[marker.value(request.subject, request.type, purpose, key) for key in request.keys])
    terms = {"kind": "delete", "selector": slots, "tombstone": False, "if_revision": request.if_revision}
    command = call.command(commands.Forget, ends=call.links.ends(), **terms)
    call.order(command, request.timeout)
    return _under_way(call, command)


@handles(op.ERASE)
def erase(call: Call, request: governing.Erase) -> Receipt:
    marker = call.marker
    selector = Selector(any_of=marks_of_person(request, marker))
    people = {"scope": marker.scope(request.subject), "person": marker.person(request.subject)}
    return _carry_out(call, request, _command(call, request, kind="erase", selector=selector, **people))


@handles(op.READMIT)
def readmit(call: Call, request: governing.Readmit) -> Counted:
    person = call.marker.person(request.subject)
    command = call.command(commands.Readmit, person=person, ends=call.links.ends(), case=request.case)
    return Counted(count=call.order(command, request.timeout).count or 0)


@handles(op.OFFBOARD)
def offboard(call: Call, request: governing.Offboard) -> Offboarded:
    scope, heir = call.marker.scope(request.subject), request.new_owner or call.credential.id
    theirs = governance.where(call.db, Credential, call.tenant, "revoked_at IS NULL AND scopes = %(own)s", own=[scope])
    keys = list(dict.fromkeys([*(key.id for key in theirs), *request.keys]))
    forget = _command(call, request, kind="offboard", selector=Selector(marks=[scope]), scope=scope)
    if request.dry_run:
        reassigned = len(credentials.left_behind(call.db, call.tenant, call.marker, scope, keys, call.now))
        receipt = _carry_out(call, request, forget)
    else:
        command = call.command(commands.Offboard, forget=forget, keys=keys, new_owner=heir, case=request.case)
        reassigned = call.order(command, request.timeout, pending=forget.request).count or 0
        receipt = _under_way(call, forget)
    return Offboarded(access_revoked=keys, memory_resolved=receipt, reassigned=reassigned, new_owner=heir)


def selector_of(request: requests.Selecting, marker: Marker) -> Selector:
    """The rarest mark comes first."""
    named = (
        (marker.source, request.source),
        (marker.thread, request.thread),
        (marker.scope, request.subject),
        (marker.agent, request.agent),
    )
    return Selector(ids=request.ids or [], marks=[mark(name) for mark, name in named if name is not None])


def marks_of_person(request: governing.Person, marker: Marker) -> list[str]:
    """Any of these says that a memory concerns them."""
    return [marker.person(request.subject), *marks_of_identifiers(request.identifiers, marker)]


def marks_of_identifiers(identifiers: Iterable[str], marker: Marker) -> list[str]:
    return sorted({marker.identifier(form) for identifier in identifiers for form in normalise(identifier)})


def _command(call: Call, request: requests.Cased, **fields: Any) -> commands.Forget:
    return call.command(commands.Forget, ends=call.links.ends(), case=request.case, due=micros(request.due), **fields)


def _carry_out(call: Call, request: requests.Cased, command: commands.Forget) -> Receipt:
    if request.dry_run:
        shown = preview(call, forgetting.plan(call.db, command, call.credential, call.marker, call.now))
        call.note(action="preview", detail=command.kind, count=shown.count, case=request.case)
        return shown
    call.order(command, request.timeout)
    return _under_way(call, command)


def _under_way(call: Call, command: commands.Forget) -> Receipt:
    """The receipt of a decided request. Its purge begins now, and not when the janitor next looks."""
    receipt = signed_receipt(call, command.request)
    if receipt.count > purging.AT_ONCE:
        call.links.sender.begin([call.links.sender.sealed(commands.Tick(tenant=call.tenant))])
    return receipt
