"""Shared memories that are due for review, and values that contradict each other."""

from datetime import timedelta

from starlette.responses import Response

from unremember.gateway.dashboard.pages.confirming import preview
from unremember.gateway.dashboard.visit import Visit, form, page
from unremember.model import operations as op
from unremember.model import oversight as o

_MOST = 50


@page("/review", op.REVIEW)
def review(visit: Visit) -> Response:
    ahead = bool(visit.text("ahead"))
    due = visit.do(op.REVIEW, due_by=visit.now + timedelta(days=30) if ahead else None, limit=_MOST).memories
    return visit.show("review", due=due, ahead=ahead, conflicts=visit.do(o.CONFLICTS, limit=_MOST), most=_MOST)


@form("/review/keep", op.RENEW, review)
def keep(visit: Visit) -> Response:
    visit.do(op.RENEW, id=visit.text("id"))
    return visit.go("/review?done=renewed")


@form("/review/resolve", op.RESOLVE, review)
def resolve(visit: Visit) -> Response:
    visit.do(op.RESOLVE, id=visit.text("id"))
    return visit.go("/review?done=resolved")


@form("/review/forget", op.FORGET, review)
def forget(visit: Visit) -> Response:
    fields = {"ids": [visit.text("id")]}
    return preview(visit, op.FORGET, fields, visit.do(op.FORGET, **fields, dry_run=True))
