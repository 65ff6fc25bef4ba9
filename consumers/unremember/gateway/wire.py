"""Limits on connections, which uvicorn lacks: it would wait for ever for headers, and keep any amount of them."""

import asyncio
import time
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from unremember.gateway.answers import refusal
from unremember.model import limits
from unremember.model.results import Problem

_LINGER = 5  # Seconds beyond the guard's own deadline, so that its answer comes first.


class Wire(HttpToolsProtocol):
    """A call pays for a few assignments here. Deadlines are checked by `inspect`, once a second."""

    _arriving_since = 0.0  # 0 between requests.
    _in_body = False
    _overhead = 0  # Bytes of this request that are not its body.
    _unsent = (0, 0.0)  # How much of an answer waits to be taken, and since when.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._arriving_since = time.monotonic()
        if len(self.connections) > limits.CONNECTIONS:
            idle = (each for each in self.connections if isinstance(each, Wire) and each is not self and each._idle)
            leaving = next(idle, self)
            self.connections.discard(leaving)
            leaving.transport.close()

    def data_received(self, data: bytes) -> None:
        self._arriving_since = self._arriving_since or time.monotonic()
        self._overhead += len(data)
        super().data_received(data)
        if self._overhead > limits.HEADER_BYTES:
            self._turn_away(431, f"The headers are larger than {limits.HEADER_BYTES // 2**10} KB.")

    def on_headers_complete(self) -> None:
        self._in_body, self._arriving_since = True, time.monotonic()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._overhead -= len(body) * 9 // 8  # An eighth more, for the framing of chunks.
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_body, self._arriving_since, self._overhead = False, 0.0, 0
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._turn_away(400, "That is not an HTTP request.")

    def inspect(self, now: float) -> None:
        unsent = self.transport.get_write_buffer_size()
        if not unsent or unsent != self._unsent[0]:
            self._unsent = (unsent, now)
        waited = now - (self._arriving_since or now)
        if now - self._unsent[1] > limits.STALLED_SECONDS or waited > limits.REQUEST_SECONDS + _LINGER:
            self.transport.abort()
        elif waited > limits.HEADER_SECONDS and not self._in_body and self._idle:
            self._turn_away(408, f"The headers did not arrive within {limits.HEADER_SECONDS} s.")

    @property
    def _idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _turn_away(self, status: int, message: str) -> None:
        if self._idle and not self.transport.is_closing():
            response = refusal(status, Problem(reason="invalid", message=message), {"Connection": "close"})
            lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode(), *map(b": ".join, response.raw_headers)]
            self.transport.write(b"\r\n".join([*lines, b"", bytes(response.body)]))
        self.transport.close()
