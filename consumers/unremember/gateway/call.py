"""One authenticated call: its snapshot, its audit entry, and waiting for the gate's decision."""

import hmac
import secrets
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from unremember.events.audit import Entry
from unremember.events.commands import Command, Note
from unremember.gateway.links import Links, View
from unremember.gateway.traffic import traffic_of
from unremember.model.errors import Pending, Refused
from unremember.model.operations import Operation, Q, R
from unremember.model.reasons import Reason
from unremember.model.tokens import Token
from unremember.rules import rights
from unremember.store import governance
from unremember.store.database import Database, translated

C = TypeVar("C", bound=Command)
HANDLERS: dict[str, tuple[Operation[Any, Any], Callable[["Call", Any], Any]]] = {}
_POLL = 0.25
# These cut the log at its end, and must find there every write that the gateway has been given.
_CUTTING = frozenset({"forget", "erase", "readmit", "offboard", "values/delete"})


class Decided(Refused):
    """A refusal by the gate, which is in the audit trail already."""


def handles(operation: Operation[Q, R]) -> Callable[[Callable[["Call", Q], R]], Callable[["Call", Q], R]]:
    def register(handler: Callable[["Call", Q], R]) -> Callable[["Call", Q], R]:
        HANDLERS[operation.name] = operation, handler
        return handler

    return register


def perform(links: Links, token: str | Token, operation: Operation[Q, R], request: Q) -> R:
    """The one way in, for every interface."""
    with calling(links, token, operation) as call:
        result: R = HANDLERS[operation.name][1](call, request)
        return result


@contextmanager
def calling(links: Links, token: str | Token, operation: Operation[Any, Any]) -> Iterator["Call"]:
    """A call whose credential may use this operation. A refusal is in the audit trail before the caller hears it."""
    token = genuine(links, token) if isinstance(token, str) else token  # A Token has been through `genuine`.
    traffic = traffic_of(links)
    traffic.admit(token, operation)
    with translated(), ExitStack() as held:
        call = Call(links, token, operation, held)
        try:
            rights.permit(call.credential, operation)
            if operation.name in _CUTTING:
                traffic.feeds.flush(call.tenant)
            yield call
        except Decided:
            raise
        except Refused as refusal:
            call.note(reason=refusal.reason.value, count=refusal.count)
            raise


def genuine(links: Links, text: str) -> Token:
    """The token, if this keyring made it. That takes no query, and does not show that it is still in force."""
    try:
        token = Token.parse(text)
    except ValueError:
        raise Refused(Reason.UNAUTHENTICATED) from None
    if not hmac.compare_digest(token.secret, links.keyring.token(token.tenant, token.credential).secret):
        raise Refused(Reason.UNAUTHENTICATED)
    return token


class Call:
    """For one thread. It holds no connection while it waits."""

    def __init__(self, links: Links, token: Token, operation: Operation[Any, Any], held: ExitStack) -> None:
        self.links, self.token, self.operation = links, token, operation
        self.tenant = token.tenant
        self.marker = links.keyring.marker(token.tenant)
        self._held = held
        self._view: View | None = None
        if (credential := self._snapshot().credential) is None:
            raise Refused(Reason.UNAUTHENTICATED)
        self.credential = credential

    @property
    def db(self) -> Database:
        return self._snapshot().db

    @property
    def now(self) -> int:
        return self._snapshot().now

    def release(self) -> None:
        """Give the snapshot up. The next use of `db` takes a fresh one."""
        self._view = None
        self._held.close()

    def turn_to(self, tenant: str) -> None:
        """Go on in another tenant, as only the operator may."""
        if tenant != self.tenant:
            self.release()
            self.tenant = rights.tenant_for(self.credential, tenant)
            self.marker = self.links.keyring.marker(tenant)

    def note(self, ids: Sequence[str] = (), **fields: Any) -> None:
        """Put this call in the audit trail. A read does so before it answers, and after its last query."""
        self.begin_note(ids, **fields)()

    def begin_note(self, ids: Sequence[str], **fields: Any) -> Callable[[], None]:
        """The same in two halves, so that a read can go on while Kafka writes. It must call the second to answer."""
        fields = {"action": self.operation.name, "count": len(ids), **fields}
        note = Note(tenant=self.tenant, initiator=self.credential.initiator, memory_ids=list(ids), **fields)
        written = self.links.sender.begin([self.links.sender.sealed(note)])

        def finish() -> None:
            self.release()
            written()

        return finish

    def command(self, kind: type[C], /, **fields: Any) -> C:
        """A command under this call's credential."""
        own = self.tenant == self.credential.tenant
        return kind(
            tenant=self.tenant,
            request=secrets.token_hex(16),
            credential=self.credential.id if own else None,
            initiator=self.credential.initiator,
            **fields,
        )

    def order(self, command: Command, timeout: float, *, pending: str | None = None) -> Entry:
        """The gate's answer. Raises Refused, or Pending if `timeout` passes first."""
        seen = self.about_to_send()
        self.links.sender.send(command)
        for _ in self.steps(seen, timeout, [command.request]):
            for entry in governance.outcomes(self.db, self.tenant, [command.request]):
                if entry.reason is not None:
                    raise Decided(entry.reason, count=entry.count)
                return entry
        raise Pending(pending or command.request)

    def about_to_send(self) -> int:
        self.release()
        return self.links.commits.counts[self.links.partition(self.tenant)]

    def steps(
        self,
        seen: int,
        timeout: float,
        requests: Collection[str] | None = None,
        left_to_do: Callable[[], int] = lambda: 1,
    ) -> Iterator[None]:
        """Yields whenever the gate may have decided one of `requests`, or without them anything.

        It ends when nothing is left or `timeout` passes with no change, and sooner when the gateway is stopping, so
        that the caller hears "pending" and not a broken connection.
        """
        partition, commits, traffic = self.links.partition(self.tenant), self.links.commits, traffic_of(self.links)
        before, deadline = 0, 0.0
        while remaining := left_to_do():
            if remaining != before:
                before, deadline = remaining, time.monotonic() + timeout
            if (left := min(deadline, traffic.closes_at) - time.monotonic()) <= 0:
                return
            self.release()
            seen = commits.wait(partition, seen, min(left, _POLL), requests)
            yield

    def _snapshot(self) -> View:
        if self._view is None:
            self._view = self._held.enter_context(self.links.view(self.tenant, self.token.credential))
        return self._view
