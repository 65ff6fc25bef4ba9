"""One shape for every error, and the status that goes with each."""

import math

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from unremember.gateway import metrics
from unremember.gateway.busy import Busy
from unremember.gateway.presenting import problem
from unremember.model.errors import Misconfigured, Pending, Refused, Unavailable
from unremember.model.fields import describe_problems
from unremember.model.results import Problem

STATUS = {
    "pending": 202,
    "unauthenticated": 401,
    "forbidden": 403,
    "origin_too_high": 403,
    "not_found": 404,
    "invalid": 422,
    "unavailable": 503,
}
REFUSED = 409  # For every other reason.


class Unfit(Exception):
    """A request that is turned away for its size or its pace."""

    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


def refusal(status: int, problem: Problem, headers: dict[str, str] | None = None) -> Response:
    metrics.REFUSALS.labels(problem.reason).inc()
    return Response(problem.model_dump_json(exclude_none=True), status, headers, "application/json")


def failure() -> Response:
    return refusal(500, Problem(reason="error", message="The gateway failed. Its log says where."))


def answer(error: Exception) -> Response | None:
    """None for an error that we did not mean to raise, whose message may quote anything."""
    if isinstance(error, Unfit):
        closing = {"Connection": "close"} if error.status == 408 else {}
        return refusal(error.status, Problem(reason="invalid", message=error.message), closing)
    if isinstance(error, HTTPException):
        status = 422 if error.status_code == 400 else error.status_code
        return refusal(status, Problem(reason="invalid", message=error.detail), dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        error = ValueError(describe_problems(error.errors()))
    if isinstance(error, Misconfigured):
        error = Unavailable("gateway", str(error), retry_after=30)
    # A subclass of ValueError comes from a library.
    if not (isinstance(error, Refused | Pending | Unavailable) or type(error) is ValueError):
        return None
    found = problem(error)
    headers = {"Retry-After": str(math.ceil(error.retry_after))} if isinstance(error, Unavailable) else {}
    if isinstance(error, Busy):
        return refusal(error.status, found.model_copy(update={"reason": error.cause}), headers)
    if found.reason == "unauthenticated":
        headers["WWW-Authenticate"] = "Bearer"
    return refusal(STATUS.get(found.reason, REFUSED), found, headers)
