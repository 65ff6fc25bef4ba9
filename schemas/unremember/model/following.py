"""Operations for those who keep up with a tenant: watchers, managed copies and direct producers."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field

from unremember.model.fields import Duration, Label, Name, Request
from unremember.model.governing import Nothing
from unremember.model.operations import Operation
from unremember.model.requests import Awaited, NamesSubject, Reading
from unremember.model.results import Key, Record, Result
from unremember.model.vocabulary import EVERYONE, OVERSEERS, OWNERS, READERS, WRITERS, Type

Cursor = Annotated[int, Field(ge=0, lt=2**62, description="A number in the tenant's audit trail.")]


class Polling(Request):
    after: Cursor | None = Field(None, description="The `cursor` of the answer before. Without it, start from now.")
    wait: float = Field(0, ge=0, le=20, description="Seconds to wait while there is nothing to tell.")


class Watching(Polling, Reading, NamesSubject):
    types: list[Type] | None = None
    key_prefix: Name | None = None


class Polled(Result):
    cursor: int
    more: bool = Field(False, description="Ask again at once: this answer stops short of the present.")
    reset: bool = Field(False, description="A change that names no ids, such as a restriction: drop all that you hold.")


class Changes(Polled):
    revoked: list[str] = Field([], description="Forgotten or expired, for good.")
    outdated: list[str] = Field([], description="Corrected, replaced, superseded or redated: read them again.")
    awaited: bool = Field(False, description="A receipt may be waiting for managed copies to confirm `cursor`.")


class Watched(Polled):
    memories: list[Record] = Field([], description="New or changed, as they are now.")
    gone: list[str] = Field([], description="Drop these, if you hold them.")


class NamesCopy(Awaited):
    name: Label


class RegisterCopy(NamesCopy):
    deadline: Duration = Field(timedelta(hours=1), description="A receipt calls the copy overdue after this long.")


class ConfirmCopy(NamesCopy):
    cursor: Cursor


class Copy(Result):
    name: str
    credential: str
    registered_at: datetime
    deadline: timedelta
    confirmed: int = Field(description="It has purged all that was revoked up to this cursor.")
    confirmed_at: datetime


class AskOutcome(Awaited, NamesSubject):
    idempotency_key: Name


class WriteOutcome(Result):
    """What became of a write. It holds no content."""

    state: Literal["accepted", "refused"]
    id: str | None
    reason: str | None
    position: str | None = Field(description="The write's generation, partition and offset in the topic `memory`.")


OWN_KEY = Operation("keys/self", Nothing, Key, "any", EVERYONE, "What this credential may do")
OUTCOME = Operation("outcome", AskOutcome, WriteOutcome, "write", WRITERS, "What became of a write")
WATCH = Operation("watch", Watching, Watched, "read", READERS, "Wait for memories to change")
CHANGES = Operation("changes", Polling, Changes, "read", OWNERS, "Wait for revocations")
REGISTER_COPY = Operation("copies/register", RegisterCopy, Copy, "read", OWNERS, "Make receipts wait for a copy")
CONFIRM_COPY = Operation("copies/confirm", ConfirmCopy, Copy, "read", OWNERS, "Confirm a copy's purges")
RETIRE_COPY = Operation("copies/retire", NamesCopy, Copy, "read", OWNERS, "Declare that a copy holds nothing")
COPIES = Operation("copies/list", Nothing, list[Copy], "read", OVERSEERS, "The managed copies")

LONG_POLLS = (OUTCOME, WATCH, CHANGES)
