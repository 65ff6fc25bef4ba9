"""Legal holds and restrictions."""

from starlette.responses import Response

from unremember.gateway.dashboard.pages.confirming import order
from unremember.gateway.dashboard.visit import Visit, form, page
from unremember.model import operations as op


@page("/holds", op.HOLDS)
def holds(visit: Visit) -> Response:
    return visit.show("holds", holds=visit.do(op.HOLDS))


@form("/holds", op.HOLD, holds)
def place(visit: Visit) -> Response:
    if (by := visit.text("by")) not in ("subject", "source", "thread", "agent"):
        raise ValueError("choose what the hold covers")
    fields = {name: visit.text(name) for name in ("case", "owner")}
    visit.do(op.HOLD, **fields, **{by: visit.text("name") or ""}, review_by=visit.deadline("review_by"))
    return visit.go("/holds?done=hold")


@form("/holds/review", op.REVIEW_HOLD, holds)
def review(visit: Visit) -> Response:
    visit.do(op.REVIEW_HOLD, id=visit.text("id"), review_by=visit.deadline("review_by"))
    return visit.go("/holds?done=reviewed")


@form("/holds/release", op.RELEASE, holds)
def release(visit: Visit) -> Response:
    plan = visit.do(op.RELEASE, id=visit.text("id"), dry_run=True)
    hold = [each for each in visit.do(op.HOLDS) if each.id == plan.id]
    return visit.show("release", plan=plan, holds=hold, order=order(visit, op.RELEASE, {"id": plan.id}))
