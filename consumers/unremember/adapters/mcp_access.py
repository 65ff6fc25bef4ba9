"""Who an MCP client acts as: over stdio a narrow key kept for it, over HTTP the key that each request brings."""

import json
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from filelock import FileLock
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from unremember.adapters.mcp import Caller, Tools, fit_for_a_model
from unremember.adapters.values import Terms
from unremember.client import Memory, Misconfigured, Reason, Refused, Unavailable
from unremember.client.threads import in_thread
from unremember.model.files import private_file

SUBJECT_HEADER = "Unremember-Subject"
_CALLER: ContextVar[Caller] = ContextVar("caller")


def narrowed(
    memory: Memory, subject: str | None, access: Literal["read", "both"], terms: Terms, folder: Path
) -> Memory:
    """In place of an administrator's key, an agent's for this one person. Any other key is used as it is.

    The key is kept in `folder`, because an agent can correct and forget only what its own key wrote.
    """
    if memory.own_key.role != "admin":
        if access == "read" and memory.own_key.access != "read":
            raise ValueError("This key may also write. Make one with `unremember key create --access read`.")
        return memory
    limits = {
        "subjects": None if subject is None else [subject],
        "purposes": [terms["purpose"]] if "purpose" in terms else None,
        "origin": terms.get("origin", "agent_inference"),
        "access": access,
    }
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    path = folder / f"{memory.token.sign(json.dumps(limits).encode()).hex()[:32]}.token"
    with FileLock(folder / "lock"):
        if not path.exists():
            token = memory.create_key(role="agent", label="mcp", **limits).token or ""
            with private_file(path) as file:
                file.write(token)
    try:
        return fit_for_a_model(Memory(memory.url, path.read_text()))
    except Refused:
        # Making another would undo a revocation, or an offboarding.
        raise Misconfigured(f"This server's key was revoked. To give it a new one, delete {path}.") from None


def http_app(url: str, subject: str | None, terms: Terms, host: str = "127.0.0.1") -> ASGIApp:
    """Streamable HTTP at /mcp. It holds no key of its own. Without `subject`, a request's header may name one."""
    # Without sessions, no request can inherit the caller of another.
    inner = Tools(_CALLER.get, terms).streamable_http_app(stateless_http=True, json_response=True, host=host)

    @lru_cache(maxsize=256)  # The gateway checks the key again on every call.
    def client(token: str) -> Memory:
        return fit_for_a_model(Memory(url, token))

    def caller(headers: Headers) -> Caller:
        try:
            memory = client(headers.get("authorization", "").partition(" ")[2])
        except ValueError:
            raise Refused(Reason.UNAUTHENTICATED) from None
        asked = unquote(headers[SUBJECT_HEADER]) if SUBJECT_HEADER in headers else subject
        if subject not in (None, asked):
            raise Refused(Reason.FORBIDDEN, "This server is bound to another subject.")
        return Caller(memory, asked)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                _CALLER.set(await in_thread(lambda: caller(Headers(scope=scope))))
            except (Refused, Unavailable) as error:
                reason = error.reason.value if isinstance(error, Refused) else "unavailable"
                status = {"unauthenticated": 401, "unavailable": 503}.get(reason, 403)
                answer = JSONResponse({"reason": reason, "message": str(error)}, status, {"WWW-Authenticate": "Bearer"})
                return await answer(scope, receive, send)
        return await inner(scope, receive, send)

    return app
