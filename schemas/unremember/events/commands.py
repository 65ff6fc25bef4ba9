"""Work for the gate. Commands are orders: the gate may refuse each, and its audit entry is the outcome."""

from typing import Literal

from msgspec import Struct

from unremember.events.governance import Backup, Credential, Ends, Hold
from unremember.events.writes import Write
from unremember.model.clock import Micros
from unremember.model.vocabulary import RequestKind


class Command(Struct, kw_only=True):
    tenant: str
    request: str = ""  # The id of the audit entry that answers it, where someone waits for one.
    credential: str | None = None  # Whose rights apply. None for the system's own and the operator's commands.
    initiator: str = "system"
    case: str | None = None


class Tagged(Struct, kw_only=True):
    """A write after the tagger. One that it could not verify, decode or scan has a `reason` and no `write`."""

    partition: int
    offset: int
    credential: str | None
    request: str
    reason: str | None = None
    write: Write | None = None
    categories: list[str] = []
    redacted: list[str] = []
    identifiers: list[str] = []
    policy_version: int = 0
    dimensions: int = 0
    vectors: bytes = b""


class Writes(Command, kw_only=True):
    """One tenant's share of a batch that the tagger has read."""

    embedder: str
    writes: list[Tagged]


class Note(Command, kw_only=True):
    """Something to record that needs no decision: a read, a preview, or a call that the gateway refused."""

    action: str
    reason: str | None = None
    detail: str | None = None
    memory_ids: list[str] = []
    count: int | None = None
    agent: str | None = None
    purpose: str | None = None
    due: Micros | None = None


class Selector(Struct, kw_only=True):
    """Memories with all of `marks` that also, where any are listed, have one of `ids` or one of `any_of`."""

    marks: list[str] = []
    ids: list[str] = []
    any_of: list[str] = []


class Forget(Command, kw_only=True):
    kind: RequestKind
    selector: Selector
    ends: Ends
    scope: str | None = None  # Memories outside it count as other people's.
    person: str | None = None  # Of an erasure: whom to refuse writes about, until they are readmitted.
    tombstone: bool = True
    if_revision: int | None = None
    due: Micros | None = None


class Offboard(Command, kw_only=True):
    forget: Forget
    keys: list[str]
    new_owner: str


class Readmit(Command, kw_only=True):
    person: str
    ends: Ends


class PlaceHold(Command, kw_only=True):
    hold: Hold


class ReviewHold(Command, kw_only=True):
    hold: str
    review_by: Micros


class ReleaseHold(Command, kw_only=True):
    hold: str


class Renew(Command, kw_only=True):
    memory: str
    ttl: int | None


class Resolve(Command, kw_only=True):
    memory: str


class MarkTurns(Command, kw_only=True):
    ids: list[str]
    stage: Literal["extracting", "extracted"]


class CreateKey(Command, kw_only=True):
    key: Credential
    default_policies: str  # For a tenant that has none yet.


class RevokeKey(Command, kw_only=True):
    key: str


class ApplyPolicy(Command, kw_only=True):
    text: str
    own: bool
    confirmed: bool


class Tick(Command, kw_only=True):
    """Asks the gate to do a bounded part of what is due for a tenant."""

    archived: list[str] = []  # Memories whose archive the janitor has written.
    discarded: list[str] = []  # Memories whose archive it has deleted.
    sign: bool = False  # Sign a checkpoint, however recent the last one is.


class Progress(Command, kw_only=True):
    """What the janitor has seen to. It covers all that the gate had purged by `as_of`, in the gate's time."""

    stage: Literal["removed", "scrubbed", "complete"]
    as_of: Micros
    unverified: list[str] = []
    declared_until: Micros | None = None


class Pad(Command, kw_only=True):
    """Asks for a padding record on `records` or the tenant's shared topic, which only the gate may write."""

    token: str
    topics: list[str]


class RecordBackup(Command, kw_only=True):
    backup: Backup
    removed: bool = False


class UpdateCopy(Command, kw_only=True):
    name: str
    deadline: int | None = None  # Given to register.
    confirmed: int | None = None
    retire: bool = False
