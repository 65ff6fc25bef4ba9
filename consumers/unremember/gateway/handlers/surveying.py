"""What an auditor sees of a tenant. None of it is content."""

import csv
from io import StringIO
from itertools import accumulate

from unremember.auditor import leaves, sheets
from unremember.events import codec
from unremember.events.governance import Tree
from unremember.gateway.call import Call, handles
from unremember.gateway.censuses import censuses
from unremember.gateway.trail_checks import trail_checks
from unremember.model import oversight as o
from unremember.model.clock import moment
from unremember.model.governing import Nothing
from unremember.store import governance, history, oversight

_OF_ENTRY = o.Event.model_fields.keys() - {"at", "due"}
_PART_ENTRIES, _PART_IDS = 1000, 100_000
_OF_RECEIPT = ("id", "stage", "case", "initiator", "count")


@handles(o.HISTORY)
def events(call: Call, request: o.HistoryPage) -> o.Events:
    found = history.page(call.db, call.tenant, request, request.before, request.limit + 1)
    shown = [
        o.Event(at=moment(entry.at), due=moment(entry.due), **{name: getattr(entry, name) for name in _OF_ENTRY})
        for entry in found[: request.limit]
    ]
    return o.Events(events=shown, next=shown[-1].seq if len(found) > request.limit else None)


@handles(o.SHEET)
def sheet(call: Call, request: o.SheetPart) -> o.Sheet:
    found = history.page(call.db, call.tenant, request, request.after, _PART_ENTRIES, oldest_first=True)
    ids_before = accumulate((entry.count or 0 for entry in found), initial=0)
    part = [entry.seq for entry, ids in zip(found, ids_before, strict=False) if ids < _PART_IDS]
    entries, text = history.whole(call.db, call.tenant, part), StringIO()
    call.release()
    writer = csv.writer(text)
    if request.after is None:
        call.note(count=None)
        writer.writerow(sheets.COLUMNS)
    if entries:
        layout, _ = leaves.readable(codec.encode(entries[0]))
        writer.writerows(row for entry in entries for row in sheets.rows_of(layout.fields(entry)))
    more = len(found) == _PART_ENTRIES or len(part) < len(found)
    return o.Sheet(text=text.getvalue(), next=part[-1] if more else None)


@handles(o.TRAIL)
def trail(call: Call, request: o.CheckTrail) -> o.Trail:
    (tree,) = governance.where(call.db, Tree, call.tenant)
    return trail_checks(call.links).of(tree, afresh=request.afresh)


@handles(o.SUMS)
def sums(call: Call, request: o.HistoryFilter) -> o.Sums:
    return history.sums(call.db, call.tenant, request)


@handles(o.CENSUS)
def census(call: Call, _: Nothing) -> o.Census | None:
    call.release()
    return censuses(call.links).of(call.tenant)


@handles(o.REQUESTS)
def requests(call: Call, request: o.Requests) -> o.RequestList:
    found, total, overdue = oversight.requests(call.db, call.tenant, request, call.now)
    lines = [
        o.RequestLine(
            kind=each.request,
            requested_at=moment(each.requested_at),
            due=moment(each.due),
            **{name: getattr(each, name) for name in _OF_RECEIPT},
        )
        for each in found
    ]
    return o.RequestList(requests=lines, total=total, overdue=overdue)
