"""Whatever destroys memories takes two steps. The second carries out exactly the request that the first showed."""

import threading
from functools import lru_cache
from typing import Any

from starlette.responses import Response

from unremember.gateway.dashboard import graph
from unremember.gateway.dashboard.visit import Visit, form
from unremember.model import operations as op
from unremember.model import oversight as o
from unremember.model.operations import Operation
from unremember.model.results import Offboarded, Receipt

_DESTRUCTIVE: dict[str, Operation[Any, Any]] = {
    each.name: each for each in (op.ERASE, op.OFFBOARD, op.FORGET, op.RELEASE)
}


class _Order:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.outcome: str | None = None


_ORDERS = threading.Lock()


@lru_cache(maxsize=1024)
def _order(_id: str) -> _Order:
    return _Order()


def order(visit: Visit, operation: Operation[Any, Any], fields: dict[str, Any]) -> str:
    """The value of the hidden field that confirms this request."""
    return visit.seal("order", [operation.name, fields])


def preview(
    visit: Visit, operation: Operation[Any, Any], fields: dict[str, Any], plan: Receipt, **values: Any
) -> Response:
    ids = graph.drawable(plan.ids, plan.lineage)
    shown = visit.do(o.SHOW, ids=ids, case=plan.case) if ids and visit.may(o.SHOW) else []
    return visit.show(
        "preview",
        plan=plan,
        fields=fields,
        order=order(visit, operation, fields),
        graph=graph.layout(ids, plan.lineage, {each.id: each for each in shown}) if shown else None,
        **values,
    )


@form("/confirm", o.STAFF)
def confirm(visit: Visit) -> Response:
    name, fields = visit.sealed("order")
    if not visit.text("understood"):
        raise ValueError("go back and tick the box, to confirm that this cannot be undone")
    # After a double click, the second request would find nothing left and show a receipt for no memories.
    with _ORDERS:
        once = _order(visit.sent["order"][-40:])
    with once.lock:
        once.outcome = once.outcome or _page_of(visit, visit.do(_DESTRUCTIVE[name], **fields))
    return visit.go(once.outcome)


def _page_of(visit: Visit, outcome: object) -> str:
    receipt = outcome.memory_resolved if isinstance(outcome, Offboarded) else outcome
    if not isinstance(receipt, Receipt):
        return "/holds?done=released"
    return f"/receipts/{receipt.id}" if visit.may(op.RECEIPTS) else "/review?done=forgotten"
