"""What a gateway counts as calls pass. Every label comes from a fixed list: none names a tenant or a credential."""

from collections.abc import Iterable

from prometheus_client import Counter, Histogram

from unremember.gateway.busy import CAUSES
from unremember.model.reasons import Reason
from unremember.model.results import Outcome

SECONDS = Histogram(
    "unremember_request_seconds",
    "Time from a request's arrival to its answer.",
    ["operation"],
    buckets=(0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
REFUSALS = Counter("unremember_refusals", "Requests, and items of a batch, that did not succeed.", ["reason"])

# A series that first appears at 1 has no increase, so an alert would miss the first failure.
for _reason in (*(reason.value for reason in Reason), *CAUSES, "pending", "unavailable", "error"):
    REFUSALS.labels(_reason)


def count_refused(outcomes: Iterable[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.refused is not None:
            REFUSALS.labels(outcome.refused.reason).inc()
