"""Finding a person, seeing what is held, and acting on their request. Who they are travels only in form bodies."""

from typing import Any

from starlette.responses import Response

from unremember.auditor import access_copy
from unremember.gateway.dashboard.pages.confirming import preview
from unremember.gateway.dashboard.visit import Visit, download, form, page
from unremember.model import operations as op
from unremember.model import oversight as o
from unremember.pii.identifiers import normalise

_PAGE = 50


@page("/people", op.FIND)
def search(visit: Visit) -> Response:
    return visit.show("people", found=None)


@form("/people", op.FIND, search)
def find(visit: Visit) -> Response:
    typed = visit.text("identifier") or ""
    found = visit.do(op.FIND, identifier=typed)
    if not _is_contact(typed):
        return _record(visit, {"subject": typed, "identifiers": []})
    # An address also occurs under those who only mention it, so the officer says whose it is.
    return visit.show("people", found=found, typed=typed)


def same_person(visit: Visit) -> Response:
    return _record(visit, visit.sealed("person"))


@form("/people/record", o.INSPECT, same_person)
def record(visit: Visit) -> Response:
    person = visit.sealed("person")
    if "identifiers" in visit.sent:
        person["identifiers"] = visit.lines("identifiers")
    return _record(visit, person, visit.text("offset"))


@form("/people/copy", op.ACCESS, same_person)
def copy(visit: Visit) -> Response:
    report = visit.do(op.ACCESS, **visit.sealed("person"), **_case(visit))
    name = f"personal-data-{visit.now:%Y-%m-%d}"
    if visit.text("format") == "json":
        return download(report.model_dump_json(indent=2), f"{name}.json", "application/json")
    return download(access_copy.html(report), f"{name}.html", "text/html")


@form("/people/erase", op.ERASE, same_person)
def erase(visit: Visit) -> Response:
    fields = visit.sealed("person") | _case(visit)
    return preview(visit, op.ERASE, fields, visit.do(op.ERASE, **fields, dry_run=True))


@form("/people/offboard", op.OFFBOARD, same_person)
def offboard(visit: Visit) -> Response:
    fields = {"subject": visit.sealed("person")["subject"], **_case(visit)}
    fields |= {"keys": visit.sent.getlist("keys"), "new_owner": visit.text("new_owner")}
    plan = visit.do(op.OFFBOARD, **fields, dry_run=True)
    if plan.new_owner in plan.access_revoked:
        raise ValueError("the key that takes over must not be one that is revoked")
    keys = {key.id: key.label or key.id for key in visit.do(op.KEYS)}
    return preview(visit, op.OFFBOARD, fields, plan.memory_resolved, offboarding=plan, keys=keys)


@form("/people/hold", op.HOLD, same_person)
def hold(visit: Visit) -> Response:
    visit.do(op.HOLD, **_kept(visit), owner=visit.text("owner"))
    return visit.go("/holds?done=hold")


@form("/people/restrict", op.RESTRICT, same_person)
def restrict(visit: Visit) -> Response:
    visit.do(op.RESTRICT, **_kept(visit))
    return visit.go("/holds?done=restriction")


@form("/people/readmit", op.READMIT, same_person)
def readmit(visit: Visit) -> Response:
    visit.do(op.READMIT, subject=visit.sealed("person")["subject"], case=visit.text("case"))
    return same_person(visit)


def _record(visit: Visit, person: dict[str, Any], offset: str | None = None) -> Response:
    dossier = visit.do(o.INSPECT, **person, offset=offset, limit=_PAGE)
    keys = [key for key in visit.do(op.KEYS) if key.revoked_at is None and key.role != "person"]
    return visit.show("person", person=person, dossier=dossier, keys=keys, offset=int(offset or 0), size=_PAGE)


def _case(visit: Visit) -> dict[str, Any]:
    due = visit.deadline("due")
    return {"case": visit.text("case"), "due": due and due.isoformat()}


def _kept(visit: Visit) -> dict[str, Any]:
    subject = visit.sealed("person")["subject"]
    return {"subject": subject, "case": visit.text("case"), "review_by": visit.deadline("review_by")}


def _is_contact(typed: str) -> bool:
    try:
        return bool(normalise(typed))
    except ValueError:
        return False
