"""Finds the gateway, checks a request, sends it, and turns the answer into a result or an error."""

import json
import os
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any, Self

import urllib3
from pydantic import TypeAdapter, ValidationError

from unremember.model import limits
from unremember.model.errors import Misconfigured, Pending, Refused, Unavailable, UnrememberError
from unremember.model.following import OWN_KEY
from unremember.model.home import CONNECTION_FILE, home_folder
from unremember.model.operations import Operation, Q, R
from unremember.model.reasons import Reason
from unremember.model.results import Key, Page, Problem, Record
from unremember.model.tokens import Token
from unremember.model.vocabulary import DEFAULT_PURPOSE

_REASONS = frozenset(Reason)
_SLACK = 60.0


class Connection:
    """Safe to share between threads."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """`url` and `token`, else UNREMEMBER_URL and UNREMEMBER_TOKEN, else those of the local stack."""
        self.url, text = _address(url, token)
        self.token = Token.parse(text)
        self.headers = {"Authorization": f"Bearer {self.token.text}", "Content-Type": "application/json"}
        self._prefix = urllib3.util.parse_url(self.url).path or ""
        self._http = urllib3.connection_from_url(self.url, maxsize=64, retries=False)

    def call(self, operation: Operation[Q, R], fields: Mapping[str, Any]) -> R:
        """Any operation, by its fields. A wrong field raises ValueError before anything is sent."""
        request = operation.request.checked(fields)
        body = request.model_dump_json(exclude_unset=True).encode()
        return self.send(operation, body, getattr(request, "timeout", 0) + _SLACK)

    def pages(self, operation: Operation[Q, Page], fields: Mapping[str, Any]) -> Iterator[Record]:
        operation.request.checked(fields)  # At once, not when the caller begins to iterate.

        def each() -> Iterator[Record]:
            page = self.call(operation, fields)
            yield from page.memories
            while page.next is not None:
                page = self.call(operation, {**fields, "after": page.next})
                yield from page.memories

        return each()

    @cached_property
    def own_key(self) -> Key:
        """What this credential may do. It is asked for once."""
        return self.call(OWN_KEY, {})

    @property
    def default_purpose(self) -> str:
        return (self.own_key.purposes or [DEFAULT_PURPOSE])[0]

    def send(self, operation: Operation[Q, R], body: bytes, patience: float) -> R:
        if len(body) > limits.REQUEST_BYTES:
            raise ValueError(f"The request is larger than {limits.REQUEST_BYTES // 2**20} MB. Send it in parts.")
        result: R = _adapter(operation).validate_json(self.request("POST", operation.path, body, patience).data)
        return result

    def request(
        self, method: str, path: str, body: bytes | None = None, patience: float = _SLACK, *, stream: bool = False
    ) -> urllib3.BaseHTTPResponse:
        """The gateway's answer if it is a success. Anything else is raised."""
        timeout = urllib3.Timeout(connect=3, read=patience)
        try:
            response = self._http.urlopen(
                method,
                self._prefix + path,
                body,
                self.headers,
                timeout=timeout,
                redirect=False,
                preload_content=not stream,
            )
        except urllib3.exceptions.HTTPError:
            message = f"The gateway at {self.url} did not answer. Check `unremember status`, then try again."
            raise Unavailable("gateway", message) from None
        if response.status == 200:
            return response
        try:
            problem = Problem.model_validate_json(response.data)
        except ValidationError:
            raise Unavailable("gateway", f"{self.url} answered {response.status}, and not as a gateway.") from None
        if problem.reason == Reason.INVALID:
            raise ValueError(problem.message)
        wait = response.headers.get("Retry-After", "")
        raise error_of(problem, retry_after=float(wait) if wait.isdecimal() else 1.0)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def error_of(problem: Problem, retry_after: float = 1.0) -> UnrememberError:
    if problem.reason == "pending":
        return Pending(problem.id or "")
    if problem.reason in _REASONS:
        return Refused(problem.reason, problem.message, count=problem.count)
    return Unavailable(problem.service or "gateway", problem.message, retry_after=retry_after)


def gateway_url() -> str:
    """For a server that passes its callers' tokens on, and has none of its own."""
    return _address(None, "")[0]


def _address(url: str | None, token: str | None) -> tuple[str, str]:
    url = url or os.environ.get("UNREMEMBER_URL")
    # An empty token is a mistake, and must not fall through to the operator's.
    token = os.environ.get("UNREMEMBER_TOKEN") if token is None else token
    if url is None or token is None:
        try:
            local = json.loads((home_folder() / CONNECTION_FILE).read_bytes())
        except OSError:
            raise Misconfigured(
                "There is no local stack. Run `unremember up`, or set UNREMEMBER_URL and UNREMEMBER_TOKEN."
            ) from None
        url = url or local["url"]
        if token is None and url.rstrip("/") != local["url"]:
            raise Misconfigured("Give a token for that URL, or set UNREMEMBER_TOKEN. The local one is not sent to it.")
        token = local["token"] if token is None else token
    if not url.startswith(("http://", "https://")):
        raise ValueError("url: must start with http:// or https://")
    return url.rstrip("/"), token


@cache
def _adapter(operation: Operation[Any, Any]) -> TypeAdapter[Any]:
    return TypeAdapter(operation.result)
