"""What calls give back."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from unremember.model.vocabulary import Derivation, Origin, RequestKind, Role, Stage, Status, TurnStage, Type


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True)


class Record(Result):
    """A memory with its contract."""

    id: str
    content: str | dict[str, Any]
    metadata: dict[str, Any]
    key: str | None
    checksum: str
    type: Type
    tenant: str
    subject: str | None
    about: list[str]
    author: str
    owner: str
    agent: str | None
    pipeline: str | None
    thread: str | None
    origin: Origin
    source: str | None
    derived_from: list[str]
    derivation: Derivation | None
    authority: Literal["context_only"] = "context_only"
    purpose: str
    recorded_at: datetime
    revised_at: datetime
    renewed_at: datetime | None = Field(None, description="When `renew` last restarted its retention.")
    valid_from: datetime
    valid_to: datetime | None
    superseded_at: datetime | None = Field(description="When a newer value of its key takes its place.")
    expires_at: datetime
    limited_by: str = Field(description="policy:<id>, source:<id>, ttl or default.")
    review_by: datetime | None
    policy_ids: list[str]
    legal_basis: str | None
    purge_strategy: str
    pii_categories: list[str]
    status: Status
    revision: int
    replaceable: bool = Field(description="Whether it was written with `replace`.")
    turn: TurnStage | None = Field(description="How far a transcript's extraction has come.")
    score: float | None = Field(None, description="Given by recall; higher is better.")


class Problem(Result):
    """Why a call, or one item of it, did not succeed."""

    reason: str
    message: str
    id: str | None = Field(None, description="With reason `pending`: the id that the outcome will have.")
    service: str | None = Field(None, description="With reason `unavailable`: what is down.")
    count: int | None = None


class Outcome(Result):
    memory: Record | None = None
    refused: Problem | None = None
    created: bool = Field(False, description="False for a retry, or a repeat of a live fact.")


class Page(Result):
    memories: list[Record]
    next: int | None


class PackedContext(Result):
    text: str
    ids: list[str]
    known: bool


class Revised(Result):
    revision: int
    at: datetime
    content: str | dict[str, Any]


class Relative(Result):
    """A source, descendant or rival. Its text is given only where the caller may read it."""

    id: str
    status: Status
    derived_from: list[str] = []
    memory: Record | None = None


class Decision(Result):
    at: datetime
    action: str
    initiator: str
    policy_ids: list[str]
    policy_version: int | None


class Explanation(Result):
    memory: Record
    sources: list[Relative]
    descendants: list[Relative]
    rivals: list[Relative] = Field(description="Other values of the same key, by `valid_from`.")
    revisions: list[Revised]
    decisions: list[Decision]
    rules: list[str] = Field(description="In plain words: what set its deadline, trust and status.")
    truncated: bool


class Location(Result):
    name: str
    state: Literal["done", "pending", "overdue", "held", "declared", "unresolved"]
    count: int | None = None
    done_at: datetime | None = None
    deadline: datetime | None = None
    note: str


class Kept(Result):
    """Memories that are hidden and may not be destroyed yet."""

    why: Literal["hold", "restriction", "keep_at_least"]
    count: int
    hold: str | None = None
    case: str | None = None
    until: datetime | None = Field(None, description="The end of a legal minimum, or a hold's review date.")


class Receipt(Result):
    id: str | None = Field(description="None for a preview.")
    tenant: str
    kind: RequestKind
    stage: Stage | Literal["preview"]
    summary: str
    count: int
    derived: int = Field(description="How many of `count` were reached only through lineage.")
    others: int = Field(description="How many of `count` are other people's, or shared.")
    strategy: str | None
    case: str | None
    initiator: str
    requested_at: datetime
    due: datetime | None
    expires_at: datetime | None = Field(description="When the receipt itself is dropped; set once it is complete.")
    locations: list[Location]
    held: list[Kept]
    recalled_by: list[str]
    out_of_reach: list[str]
    ids: list[str] = Field([], description="In a preview: the first thousand memories that would go.")
    lineage: list[tuple[str, str]] = Field([], description="In a preview: (source, derived) pairs among `ids`.")
    signature: str | None = Field(None, description="A signed note over the other fields.")


class Hold(Result):
    id: str
    kind: Literal["hold", "restriction"]
    case: str | None
    owner: str
    placed_at: datetime
    review_by: datetime
    count: int = Field(description="The memories that it covers now.")


class Released(Result):
    id: str
    released: bool
    purged: int = Field(description="Hidden memories that only this was keeping, and that its release destroys.")


class Occurrence(Result):
    subject: str | None
    count: int


class Held(Result):
    """One memory in a person's copy of their data."""

    memory: Record
    archived_until: datetime | None
    revisions: list[Revised]
    recipients: list[str]


class AccessReport(Result):
    subject: str
    case: str | None
    due: datetime | None
    made_at: datetime
    memories: list[Held]


class Offboarded(Result):
    """Two separate outcomes: who can no longer get in, and what became of the memories."""

    access_revoked: list[str]
    memory_resolved: Receipt
    reassigned: int
    new_owner: str


class ReviewQueue(Result):
    memories: list[Record]
    holds: list[Hold]


class Key(Result):
    id: str
    tenant: str
    role: Role
    label: str | None
    agent: str | None
    purposes: list[str] | None
    origin: Origin
    access: str
    created_at: datetime
    revoked_at: datetime | None
    token: str | None = Field(None, description="Shown once, when the key is created.")


class PolicyVersion(Result):
    version: int
    applied_at: datetime
    initiator: str
    own: bool = Field(description="False while the tenant follows the operator's default.")
    text: str


class PolicyChange(Result):
    applied: bool
    tenants: list[str]
    version: int | None = Field(description="The version in force, where one tenant is concerned.")
    expire_now: int
    expire_soon: int = Field(description="Memories whose deadline moves to within a week.")
    redated: int


class Counted(Result):
    count: int
