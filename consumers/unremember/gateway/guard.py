"""What stands in front of every route: a body must be small, prompt and from a known caller, and no error leaks."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unremember.gateway.answers import Unfit, answer, failure
from unremember.gateway.busy import Busy
from unremember.model import limits
from unremember.model.errors import Refused
from unremember.model.logs import describe
from unremember.model.tokens import Token

log = logging.getLogger(__name__)

_SMALL = 16 * 2**10  # Needs no room, so large requests cannot crowd out a recall or an erasure.
_COPIES = 4  # A body is held as bytes, as parsed text, and as records for Kafka.
_VALUE_BYTES = 100  # What Python spends on one parsed JSON value, however short.
_ROOM_SECONDS = 2.0


class Room:
    """The memory that large requests hold, in all and by tenant. For the event loop's thread."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._held: Counter[str] = Counter()

    async def take(self, tenant: str, size: int, *, own: int) -> None:
        """Add to the `own` bytes that a request has. One that needs more than a share gets it only if it is alone."""
        deadline = time.monotonic() + _ROOM_SECONDS
        while True:
            ours, total = self._held[tenant], self._held.total()
            if total == own or (total + size <= self._size and (ours == own or ours + size <= self._size // 2)):
                self._held[tenant] += size
                return
            if time.monotonic() > deadline:
                raise Busy("overloaded", 2)
            await asyncio.sleep(0.05)

    def give_back(self, tenant: str, size: int) -> None:
        self._held -= Counter({tenant: size})


class Guard:
    """Leaves the whole body in `scope["body"]`, and the token, if it is genuine, in `scope["token"]`."""

    def __init__(self, app: ASGIApp, genuine: Callable[[str], Token], memory: int) -> None:
        self._app, self._genuine, self._room = app, genuine, Room(memory)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        tenant, held, begun = "", 0, False
        unread: list[Message] = []

        async def hold(size: int) -> None:
            nonlocal held
            if size > held:
                await self._room.take(tenant, size - held, own=held)
                held = size

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def begin(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        try:
            headers = dict(scope["headers"])
            token = scope["token"] = self._caller(scope, headers.get(b"authorization", b""))
            tenant, limit = (token.tenant, limits.REQUEST_BYTES) if token else ("", limits.FORM_BYTES)
            size = int(headers.get(b"content-length", 0))
            if size > limit:
                raise _too_large(limit)
            if size > _SMALL:
                await hold(_COPIES * size)
            body = scope["body"] = await _body(receive, limit, hold)
            if len(body) > _SMALL:
                await hold(_COPIES * len(body) + _VALUE_BYTES * sum(map(body.count, (b",", b"[", b"{"))))
            unread.append({"type": "http.request", "body": body})
            await self._app(scope, replay, begin)
        except Exception as error:
            if (response := None if begun else answer(error)) is None:
                log.error("A request failed: %s", describe(error))
            # The connection stays open: closing it on a caller who is still sending would destroy the answer.
            if not begun:
                await (response or failure())(scope, receive, send)
        finally:
            if held:
                self._room.give_back(tenant, held)
        return None

    def _caller(self, scope: Scope, authorization: bytes) -> Token | None:
        try:
            return self._genuine(authorization.decode("latin-1").partition(" ")[2])
        except Refused:
            if scope["method"] == "POST" and scope["path"].startswith("/v1/"):
                raise
            return None


def _too_large(limit: int) -> Unfit:
    size = f"{limit // 2**20} MB" if limit >= 2**20 else f"{limit // 2**10} KB"
    return Unfit(413, f"The request is larger than {size}. Send it in parts. Nothing was stored.")


async def _body(receive: Receive, limit: int, hold: Callable[[int], Awaitable[None]]) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(limits.REQUEST_SECONDS):
            while True:
                message = await receive()
                if message["type"] != "http.request":
                    raise Unfit(400, "The caller has gone, and half a request is none.")
                body += message.get("body", b"")
                if len(body) > limit:
                    raise _too_large(limit)
                if not message.get("more_body"):
                    return bytes(body)
                if len(body) > _SMALL:  # A body in chunks has not said how long it is.
                    await hold(_COPIES * len(body))
    except TimeoutError:
        raise Unfit(408, f"The request did not arrive within {limits.REQUEST_SECONDS} s. Nothing was stored.") from None
