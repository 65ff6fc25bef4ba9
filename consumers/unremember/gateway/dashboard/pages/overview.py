"""The first page: what needs someone today, and what expires when."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from starlette.responses import Response

from unremember.gateway.dashboard import charts
from unremember.gateway.dashboard.visit import Visit, page
from unremember.model import operations as op
from unremember.model import oversight as o
from unremember.model.counting import counted

_NO_POLICY = "No policy (default)"
_HORIZONS = {30: "30 days", 90: "90 days", 365: "1 year", 3650: "10 years"}


class Task(NamedTuple):
    late: bool
    what: str
    since: datetime | None
    path: str | None


@page("/", o.STAFF)
def overview(visit: Visit) -> Response:
    if not visit.may(o.CENSUS):
        return visit.go("/review")
    last = visit.now.date()
    sums = visit.do(o.SUMS, since=last - timedelta(days=29))
    first = min([last - timedelta(days=6), *(each.day for each in sums.days)])  # A young tenant has no month to show.
    census, requests, trail = visit.do(o.CENSUS), visit.do(o.REQUESTS, limit=5), visit.do(o.TRAIL)
    return visit.show(
        "overview",
        census=census,
        soon=census and _expiring_by(census, last + timedelta(days=7)),
        requests=requests,
        trail=trail,
        tasks=list(_tasks(visit, census, requests, trail)),
        chart=charts.activity(sums, first, last),
        days=(last - first).days + 1,
    )


@page("/expiry", o.CENSUS)
def expiry(visit: Visit) -> Response:
    if (census := visit.do(o.CENSUS)) is None:
        return visit.show("expiry", census=None)
    today = census.counted_at.date()
    horizon = next((days for days in _HORIZONS if str(days) == visit.text("days")), 90)
    last = today + timedelta(days=horizon)
    policies: dict[str, list[o.Expiring]] = {}
    for each in census.expiring:
        policies.setdefault(each.policy or _NO_POLICY, []).append(each)
    totals = Counter({name: sum(each.count for each in days) for name, days in policies.items()})
    largest = [name for name, _ in totals.most_common(4)]
    counts = [
        (each.day, name if name in largest else "All others", each.count)
        for name, days in policies.items()
        for each in days
    ]
    return visit.show(
        "expiry",
        census=census,
        within={days: _expiring_by(census, today + timedelta(days=days)) for days in (0, 7, 30)},
        policies=[(name, total, policies[name]) for name, total in totals.most_common()],
        chart=charts.columns(counts, [*largest, "All others"], today, last),
        horizon=horizon,
        horizons=_HORIZONS,
    )


def _expiring_by(census: o.Census, day: date) -> int:
    return sum(each.count for each in census.expiring if each.day <= day)


def _tasks(visit: Visit, census: o.Census | None, requests: o.RequestList, trail: o.Trail) -> Iterator[Task]:
    if trail.state == "failed":
        yield Task(True, "The audit trail does not verify", None, "/trail")
    if requests.overdue:
        yield Task(
            True, f"{counted(requests.overdue, 'request')} past the due date", requests.requests[0].due, "/requests"
        )
    if due := [hold for hold in visit.do(op.HOLDS) if hold.review_by <= visit.now]:
        yield Task(True, f"{counted(len(due), 'hold')} past the review date", due[0].review_by, "/holds")
    if census is None:
        return
    if census.unpurged.count:
        yield Task(
            True, f"{counted(census.unpurged.count)} hidden and not yet purged", census.unpurged.since, "/expiry"
        )
    review = "/review" if visit.may(op.REVIEW) else None
    if census.reviews.count:
        yield Task(False, f"{counted(census.reviews.count)} due for review", census.reviews.since, review)
    if census.conflicted:
        yield Task(False, f"{counted(census.conflicted)} in conflict", None, review)
