"""Requests with their due dates, and the receipt of each."""

from starlette.responses import Response

from unremember.gateway.dashboard.visit import Visit, download, page
from unremember.model import operations as op
from unremember.model import oversight as o


@page("/requests", o.REQUESTS)
def requests(visit: Visit) -> Response:
    routine = bool(visit.text("routine"))
    opened = visit.do(o.HISTORY, actions=["access"], refused=False, limit=100).events
    return visit.show(
        "requests",
        routine=routine,
        open=visit.do(o.REQUESTS, routine=routine, limit=200),
        finished=visit.do(o.REQUESTS, routine=routine, open=False, limit=50),
        copies=opened,
    )


@page("/receipts/{id}", op.RECEIPTS)
def receipt(visit: Visit) -> Response:
    found = visit.do(op.RECEIPT, id=visit.request.path_params["id"])
    response = visit.show("receipt", receipt=found)
    if found.stage == "hidden" and not found.held and (visit.now - found.requested_at).total_seconds() < 30:
        response.headers["Refresh"] = "3"  # The next stage is seconds away. The later ones take hours or days.
    return response


@page("/receipts/{id}/signed", op.RECEIPTS)
def signed(visit: Visit) -> Response:
    found = visit.do(op.RECEIPT, id=visit.request.path_params["id"])
    return download(found.model_dump_json(indent=2), f"receipt-{found.id}.json", "application/json")
