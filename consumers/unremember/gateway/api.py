"""The HTTP API: a typed route for each operation, and one shape for every error."""

import asyncio
import math
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from unremember.gateway import handlers  # noqa: F401 (importing it registers them)
from unremember.gateway.call import HANDLERS, perform
from unremember.gateway.guard import Guard, refusal
from unremember.gateway.links import Links
from unremember.gateway.presenting import problem
from unremember.model.errors import Misconfigured, Pending, Refused, Unavailable
from unremember.model.fields import describe_problems
from unremember.model.operations import Operation
from unremember.model.results import Problem

_STATUS = {
    "pending": 202,
    "unauthenticated": 401,
    "forbidden": 403,
    "origin_too_high": 403,
    "not_found": 404,
    "invalid": 422,
    "unavailable": 503,
}
_REFUSED = 409
_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem} for status in (*_STATUS.values(), _REFUSED, 408, 413)
}
# Most calls spend their time waiting for the gate.
_THREADS = ThreadPoolExecutor(256, "call")


def api(links: Links) -> FastAPI:
    # No documentation pages: they would load scripts from other hosts.
    app = FastAPI(title="Unremember", version=version("unremember"), docs_url=None, redoc_url=None)
    for operation, _ in HANDLERS.values():
        app.add_api_route(
            operation.path,
            _endpoint(links, operation),
            methods=["POST"],
            response_model=operation.result,
            responses=_ERRORS,
            summary=operation.summary,
            operation_id=operation.name.replace("/", "_"),
            openapi_extra={"security": [{"token": []}]},
        )
    for kind in (Refused, Pending, Unavailable, Misconfigured, ValueError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer)
    app.add_middleware(Guard)
    describe = app.openapi

    def with_token() -> dict[str, Any]:
        document = describe()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document

    app.openapi = with_token  # type: ignore[method-assign]
    return app


def bearer(request: Request) -> str:
    return request.headers.get("authorization", "").partition(" ")[2]


def _endpoint(links: Links, operation: Operation[Any, Any]) -> Callable[..., Coroutine[Any, Any, Response]]:
    operation.request.model_rebuild()  # The client builds models lazily, and FastAPI needs them built.
    dump = TypeAdapter(operation.result).dump_json

    async def endpoint(http: Request, body: Any) -> Response:
        def answer() -> bytes:
            return dump(perform(links, bearer(http), operation, body))

        text = await asyncio.get_running_loop().run_in_executor(_THREADS, answer)
        return Response(text, media_type="application/json", headers={"Cache-Control": "no-store"})

    endpoint.__annotations__["body"] = operation.request
    return endpoint


async def _answer(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status = 422 if error.status_code == 400 else error.status_code
        return refusal(status, Problem(reason="invalid", message=error.detail), dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        unparsed = isinstance(error.body, bytes)
        error = ValueError("Send JSON, as application/json." if unparsed else describe_problems(error.errors()))
    if isinstance(error, Misconfigured):
        error = Unavailable("gateway", str(error), retry_after=30)
    # A subclass of ValueError comes from a library, and its message may quote anything.
    if not (isinstance(error, Refused | Pending | Unavailable) or type(error) is ValueError):
        raise error
    found = problem(error)
    headers = {"Retry-After": str(math.ceil(error.retry_after))} if isinstance(error, Unavailable) else {}
    if found.reason == "unauthenticated":
        headers["WWW-Authenticate"] = "Bearer"
    return refusal(_STATUS.get(found.reason, _REFUSED), found, headers)
