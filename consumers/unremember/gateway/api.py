"""The HTTP API: a route for each operation, and its description."""

import asyncio
import json
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.exceptions import HTTPException

from unremember.gateway import handlers, metrics  # noqa: F401 (importing the handlers registers them)
from unremember.gateway.answers import REFUSED, STATUS, answer
from unremember.gateway.call import HANDLERS, genuine, perform
from unremember.gateway.guard import Guard
from unremember.gateway.links import Links
from unremember.gateway.traffic import TAGGED, traffic_of
from unremember.model.following import LONG_POLLS
from unremember.model.operations import REMEMBER_MANY, Operation
from unremember.model.results import Problem

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem} for status in (*STATUS.values(), REFUSED, 408, 413, 429, 431)
}
_THREADS = 256  # Most calls spend their time waiting for the gate.


class _Workers:
    """Threads of which no tenant gets more than half. Its further calls wait their turn."""

    def __init__(self, name: str) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, name)
        self._shares: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_THREADS // 2))

    async def run(self, tenant: str, work: Callable[[], bytes]) -> bytes:
        async with self._shares[tenant]:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)


def api(links: Links) -> FastAPI:
    traffic_of(links)  # It starts watching.
    # FastAPI gives each body an alias, and silences this warning about it, but not for a model that is built lazily.
    warnings.filterwarnings("ignore", "The 'alias' attribute with value 'body'", UnsupportedFieldAttributeWarning)
    # No documentation pages: they would load scripts from other hosts.
    # No telemetry: where a platform has set OpenTelemetry up, it would export errors' messages, which may quote text.
    silent: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(title="Unremember", version=version("unremember"), docs_url=None, redoc_url=None, telemetry=silent)
    # Apart, so that watchers, and writes which wait for a stuck tagger, leave threads for reading and erasing.
    writes, polls, others = _Workers("write"), _Workers("poll"), _Workers("call")
    for operation, _ in HANDLERS.values():
        workers = writes if operation.name in TAGGED else polls if operation in LONG_POLLS else others
        app.router.add_route(operation.path, _endpoint(links, operation, workers), ["POST"])
    # The framework would answer these two in a shape of its own. The guard answers all others.
    for kind in (RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer)
    app.add_middleware(Guard, partial(genuine, links), links.settings.request_memory_mb * 2**20)
    app.openapi = cache(partial(_described, app))  # type: ignore[method-assign]
    return app


def bearer(request: Request) -> str:
    return request.headers.get("authorization", "").partition(" ")[2]


def _endpoint(
    links: Links, operation: Operation[Any, Any], workers: _Workers
) -> Callable[[Request], Coroutine[Any, Any, Response]]:
    operation.request.model_rebuild()  # Models are built lazily, and the first caller should not wait for that.
    dump, observe = TypeAdapter(operation.result).dump_json, metrics.SECONDS.labels(operation.name).observe

    async def endpoint(http: Request) -> Response:
        token, started = http.scope["token"], time.perf_counter()

        def work() -> bytes:
            result = perform(links, token, operation, operation.request.checked(_fields(http.scope["body"])))
            if operation is REMEMBER_MANY:
                metrics.count_refused(result)
            return dump(result)

        try:
            text = await workers.run(token.tenant, work)
        finally:
            observe(time.perf_counter() - started)
        return Response(text, media_type="application/json", headers={"Cache-Control": "no-store"})

    return endpoint


def _fields(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body or b"{}")
    except json.JSONDecodeError as error:
        raise ValueError(f"The body is not JSON: see line {error.lineno}, column {error.colno}.") from None
    except (ValueError, RecursionError):
        raise ValueError("The body is not JSON in UTF-8, or is nested too deeply.") from None
    if not isinstance(fields, dict):
        raise ValueError("The body must be a JSON object.")
    return fields


async def _answer(_: Request, error: Exception) -> Response:
    response = answer(error)
    assert response is not None
    return response


def _described(app: FastAPI) -> dict[str, Any]:
    """The operations are served by plain routes, which parse in a worker's thread. Typed twins describe them."""
    twins = [_twin(operation) for operation, _ in HANDLERS.values()]
    document = get_openapi(title=app.title, version=app.version, routes=[*twins, *app.routes])
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document


def _twin(operation: Operation[Any, Any]) -> APIRoute:
    def signature(body: Any) -> None: ...

    signature.__annotations__["body"] = operation.request
    return APIRoute(
        operation.path,
        signature,
        methods=["POST"],
        response_model=operation.result,
        responses=_ERRORS,
        summary=operation.summary,
        operation_id=operation.name.replace("/", "_"),
        openapi_extra={"security": [{"token": []}]},
    )
