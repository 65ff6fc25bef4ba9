"""What those who oversee a tenant can ask for: its history, what falls due, and what is held about one person."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from unremember.model.fields import Id, Label, Request
from unremember.model.governing import Nothing, Person
from unremember.model.operations import Operation
from unremember.model.requests import Awaited
from unremember.model.results import Hold, Key, Record, Result
from unremember.model.vocabulary import (
    OFFICER,
    OVERSEERS,
    STEWARDS,
    RequestKind,
    Stage,
)


class HistoryFilter(Request):
    """Entries must match all that is given. Days are in UTC, and both ends count."""

    since: date | None = None
    until: date | None = None
    actions: list[Label] | None = Field(None, max_length=100)
    refused: bool | None = None
    agent: Label | None = None
    policy: Label | None = None
    category: Label | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("the first day must not be after the last")
        return self


class HistoryPage(HistoryFilter):
    before: int | None = Field(None, ge=0, lt=2**62, description="The `next` of the page before.")
    limit: int = Field(50, ge=1, le=1000)


class Event(Result):
    """An audit entry. Of the memories that it names, only their number is given."""

    seq: int
    at: datetime
    action: str
    reason: str | None
    detail: str | None
    memory_id: str | None
    count: int | None
    policy_ids: list[str]
    policy_version: int | None
    strategy: str | None
    pii_categories: list[str]
    agent: str | None
    pipeline: str | None
    purpose: str | None
    initiator: str
    case: str | None
    due: datetime | None
    target: str | None


class Events(Result):
    events: list[Event] = Field(description="Newest first.")
    next: int | None


class SheetPart(HistoryFilter):
    after: int | None = Field(None, ge=0, lt=2**62, description="The `next` of the part before.")


class Sheet(Result):
    text: str = Field(description="CSV, oldest first. The first part starts with the names of the columns.")
    next: int | None


class DaySum(Result):
    day: date
    action: str
    refused: bool
    entries: int


class Sums(Result):
    """Numbers of entries. One with two policies or categories counts under each."""

    days: list[DaySum]
    agents: dict[str, int]
    policies: dict[str, int]
    categories: dict[str, int]


class Expiring(Result):
    day: date
    policy: str | None = Field(description="The one that decides; None under the default.")
    count: int


class Backlog(Result):
    count: int = 0
    since: datetime | None = None


class Census(Result):
    """A count of a tenant's memories. A large tenant's is made in the background, so it can be a little old."""

    counted_at: datetime
    expiring: list[Expiring] = Field(description="All that is neither expired nor forgotten.")
    personal: int
    archived: int
    kept: int = Field(description="Hidden, and kept by a hold or a legal minimum.")
    conflicted: int
    unpurged: Backlog = Field(description="Hidden for more than five minutes, kept by nothing, and not purged yet.")
    transcripts: Backlog = Field(description="Those of `unpurged` that are raw conversations.")
    reviews: Backlog


class Requests(Request):
    open: bool = True
    routine: bool = Field(False, description="Also forgets and deletes that have no case and no due date.")
    limit: int = Field(100, ge=1, le=1000)


class RequestLine(Result):
    id: str
    kind: RequestKind
    stage: Stage
    case: str | None
    initiator: str
    count: int
    requested_at: datetime
    due: datetime | None


class RequestList(Result):
    requests: list[RequestLine] = Field(description="Open ones by due date, then the newest first.")
    total: int
    overdue: int = Field(description="Past their due date, and not scrubbed yet.")


class Trail(Result):
    """How far this gateway has checked the audit topic against its signed checkpoints."""

    state: Literal["verified", "checking", "failed", "unreachable"]
    entries: int = Field(description="How many the trail has now.")
    signed: int
    verified: int = Field(description="How many, from the first, match a signed checkpoint.")
    began_at: datetime = Field(description="When this check read the first entry. No entry is read twice in it.")
    checked_at: datetime | None
    checkpoint: str | None
    problem: str | None
    public_key: str


class CheckTrail(Request):
    afresh: bool = Field(False, description="Start again from the first entry, unless a check is under way.")


class Conflicts(Request):
    limit: int = Field(100, ge=1, le=1000)


class Inspect(Person):
    case: Label | None = None
    offset: int = Field(0, ge=0, lt=2**31)
    limit: int = Field(50, ge=1, le=1000)


class Dossier(Result):
    total: int
    statuses: dict[str, int]
    categories: dict[str, int]
    erased: bool
    holds: list[Hold] = Field(description="Those that name this person.")
    memories: list[Record] = Field(description="Newest first, hidden ones too. An archived one is only counted.")


class Show(Request):
    ids: list[Id] = Field(max_length=100)
    case: Label | None = None


class InSession(Request):
    session: Id | None = None


class OfSession(Awaited):
    session: Id


_STAFF = (*OVERSEERS, "maintainer")
_MAYBE_CENSUS: type[Census | None] = Census | None  # type: ignore[assignment]

# fmt: off
STAFF = Operation("oversight/me", InSession, Key, "read", _STAFF, "The key, if it may sign in")
SIGN_OUT = Operation("oversight/sign-out", OfSession, Key, "read", _STAFF, "End a session of the dashboard")
HISTORY = Operation("oversight/history", HistoryPage, Events, "read", OVERSEERS, "A page of the audit trail")
SHEET = Operation("oversight/sheet", SheetPart, Sheet, "read", OVERSEERS, "A part of the audit trail as CSV")
SUMS = Operation("oversight/sums", HistoryFilter, Sums, "read", OVERSEERS, "The audit trail in sums")
CENSUS = Operation("oversight/census", Nothing, _MAYBE_CENSUS, "read", OVERSEERS, "What expires; null while counting")
REQUESTS = Operation("oversight/requests", Requests, RequestList, "read", OVERSEERS, "Requests, with due dates")
TRAIL = Operation("oversight/trail", CheckTrail, Trail, "read", OVERSEERS, "Whether the audit trail verifies")
CONFLICTS = Operation("oversight/conflicts", Conflicts, list[list[Record]], "read", STEWARDS, "Rivals")
INSPECT = Operation("oversight/person", Inspect, Dossier, "read", OFFICER, "A page of what is held on a person")
SHOW = Operation("oversight/memories", Show, list[Record], "read", OFFICER, "Memories that a preview names")
# fmt: on
