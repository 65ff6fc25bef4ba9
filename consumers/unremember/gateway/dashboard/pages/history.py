"""The audit trail: filtered, in sums, and as a spreadsheet."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import chain
from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response, StreamingResponse

from unremember.gateway.dashboard import charts
from unremember.gateway.dashboard.visit import Visit, attachment, form, page
from unremember.gateway.dashboard.wording import KINDS
from unremember.gateway.routes.audit import bundle_chunks
from unremember.model import auditing
from unremember.model import oversight as o

_LABELS = ("agent", "policy", "category")


@page("/history", o.HISTORY)
def history(visit: Visit) -> Response:
    wanted = _filter(visit)
    first, last = wanted["since"], wanted["until"]
    events, sums = visit.do(o.HISTORY, **wanted, before=visit.text("before"), limit=25), visit.do(o.SUMS, **wanted)
    chosen = {name: value for name in ("kind", *_LABELS) if (value := visit.text(name))}
    query = {"from": first.isoformat(), "to": last.isoformat(), **chosen}
    return visit.show(
        "history",
        events=events,
        sums=sums,
        # What else there is to choose: the labels of the period's last month, which is quick however long it is.
        others=visit.do(o.SUMS, since=max(first, _month_to(last)), until=last) if chosen else sums,
        total=sum(each.entries for each in sums.days),
        chart=charts.activity(sums, first, last),
        query=query,
        link=lambda **changes: urlencode(query | changes),
    )


@page("/history.csv", o.SHEET)
def spreadsheet(visit: Visit) -> Response:
    wanted = _filter(visit)

    def parts(part: o.Sheet) -> Iterator[str]:
        yield f"\ufeff{part.text}"  # Without the mark, Excel reads UTF-8 in a local code page.
        while part.next is not None:
            part = visit.do(o.SHEET, **wanted, after=part.next)
            yield part.text

    return _stream(parts(visit.do(o.SHEET, **wanted)), f"audit-{wanted['since']}-{wanted['until']}.csv", "text/csv")


@page("/trail", o.TRAIL)
def trail(visit: Visit) -> Response:
    found = visit.do(o.TRAIL)
    response = visit.show("trail", trail=found)
    if found.state == "checking":
        response.headers["Refresh"] = "3"
    return response


@form("/trail/check", o.TRAIL)
def check_afresh(visit: Visit) -> Response:
    visit.do(o.TRAIL, afresh=True)
    return visit.go("/trail")


@form("/trail/bundle", auditing.EXPORT)
def bundle(visit: Visit) -> Response:
    chunks = bundle_chunks(visit.links, visit.token, auditing.OfTrail())
    return _stream(chain([next(chunks)], chunks), f"audit-{visit.now:%Y-%m-%d}.jsonl", "application/x-ndjson")


def _stream(chunks: Iterator[str] | Iterator[bytes], name: str, media_type: str) -> Response:
    """A failure on the way breaks the connection, so that no browser takes a part for the whole."""
    return StreamingResponse(chunks, headers=attachment(name), media_type=media_type)


def _month_to(last: date) -> date:
    return last - min(timedelta(days=29), last - date.min)


def _filter(visit: Visit) -> dict[str, Any]:
    last = visit.day("to") or visit.now.date()
    first = visit.day("from") or _month_to(last)
    kind = visit.text("kind")
    if kind not in (None, "refused", *KINDS):
        raise ValueError("kind: choose one from the list")
    return {
        "since": first,
        "until": last,
        "actions": list(KINDS[kind][1]) if kind in KINDS else None,
        "refused": kind and kind == "refused",
        **{name: visit.text(name) for name in _LABELS},
    }
