"""What stands in front of every route: a request must be small and arrive promptly, and no error leaks."""

import asyncio
import logging

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unremember.model import limits
from unremember.model.logs import describe
from unremember.model.results import Problem

log = logging.getLogger(__name__)
_TOO_LARGE = f"The request is larger than {limits.REQUEST_BYTES // 2**20} MB. Send it in parts. Nothing was stored."


def refusal(status: int, problem: Problem, headers: dict[str, str] | None = None) -> Response:
    return Response(problem.model_dump_json(exclude_none=True), status, headers, "application/json")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        body = await _body(scope, receive)
        if isinstance(body, Response):
            return await body(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]
        begun = False

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def answer(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        try:
            await self._app(scope, replay, answer)
        except Exception as error:
            log.error("A request failed: %s", describe(error))
            if not begun:
                failed = Problem(reason="error", message="The gateway failed. Its log says where.")
                await refusal(500, failed)(scope, receive, send)
        return None


async def _body(scope: Scope, receive: Receive) -> bytes | Response:
    size = int(dict(scope["headers"]).get(b"content-length", 0))
    body = bytearray()
    try:
        async with asyncio.timeout(limits.REQUEST_SECONDS):
            while max(size, len(body)) <= limits.REQUEST_BYTES:
                message = await receive()
                if message["type"] != "http.request":
                    return Response(status_code=400)  # The caller has gone, and half a request is none.
                body += message.get("body", b"")
                if not message.get("more_body") and len(body) <= limits.REQUEST_BYTES:
                    return bytes(body)
    except TimeoutError:
        slow = Problem(reason="invalid", message=f"The request did not arrive within {limits.REQUEST_SECONDS} s.")
        return refusal(408, slow, {"Connection": "close"})
    return refusal(413, Problem(reason="invalid", message=_TOO_LARGE), {"Connection": "close"})
