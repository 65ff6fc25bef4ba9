"""What an officer looks at before deciding. Each memory that is shown is in the audit trail."""

from collections.abc import Iterable

from unremember.events.governance import Cut, Hold
from unremember.events.views import Stored
from unremember.gateway.call import Call, handles
from unremember.gateway.handlers import holding
from unremember.gateway.handlers.forgetting import marks_of_person
from unremember.gateway.presenting import record
from unremember.model import oversight as o
from unremember.model.results import Record
from unremember.store import governance, memories, oversight


@handles(o.INSPECT)
def inspect(call: Call, request: o.Inspect) -> o.Dossier:
    db, tenant, person = call.db, call.tenant, call.marker.person(request.subject)
    marks = marks_of_person(request, call.marker)
    page, statuses, categories = oversight.concerning(db, tenant, marks, call.now, request.offset, request.limit)
    holds = governance.where(db, Hold, tenant, "%(person)s = ANY(marks) ORDER BY review_by", person=person)
    return o.Dossier(
        total=statuses.total(),
        statuses=statuses,
        categories=dict(categories.most_common()),
        erased=bool(governance.matching(db, Cut, tenant, "person", [person])),
        holds=[holding.shown(call, hold) for hold in holds],
        memories=_viewed(call, page, request.case),
    )


@handles(o.SHOW)
def show(call: Call, request: o.Show) -> list[Record]:
    return _viewed(call, memories.by_id(call.db, call.tenant, request.ids, call.now).values(), request.case)


@handles(o.CONFLICTS)
def conflicts(call: Call, request: o.Conflicts) -> list[list[Record]]:
    scope = call.marker.scope(None) if call.credential.role == "maintainer" else None
    found = oversight.conflicts(call.db, call.tenant, scope, call.now, request.limit)
    call.note([each.state.id for rivals in found for each in rivals], action="review", detail="conflicts")
    return [[record(each) for each in rivals] for rivals in found]


def _viewed(call: Call, found: Iterable[Stored], case: str | None) -> list[Record]:
    shown = [record(each) for each in found if each.body]
    # Not as an access, which receipts would report as a file that is out of reach.
    call.note([each.id for each in shown], action="review", detail="before deciding", case=case)
    return shown
