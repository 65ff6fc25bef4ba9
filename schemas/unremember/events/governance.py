"""What `governance` holds: the deployment, policies, credentials, cuts, holds, receipts, backups and copies."""

from typing import Literal

from msgspec import Struct

from unremember.events.facts import Fact
from unremember.model.clock import Micros
from unremember.model.vocabulary import Origin, RequestKind, Role, Stage

FORMAT = 1


class Deployment(Fact, kw_only=True):
    """What every process must agree on. `init` writes it, and a restore or a change of embedder replaces it."""

    kind = "deployment"

    format: int = FORMAT
    fingerprint: str
    partitions: int
    embedder: str
    log: str  # Random, so that a database made from another log is never taken for this one's.
    generation: int  # Rises when a restore starts a new log, whose offsets begin again.


class Cursor(Fact, kw_only=True):
    """How far the gate has come in one partition. Its id is the partition's number."""

    kind = "cursors"

    step: int
    next_offset: int
    time: Micros  # Rises with every decision, whatever the machine's clock does.


class Tree(Fact, kw_only=True):
    """The right edge of a tenant's audit tree: enough to append to it and to compute its root."""

    kind = "trees"

    size: int
    hashes: list[str]
    signed_size: int
    signed_at: Micros


class PolicyFile(Fact, kw_only=True):
    """One version of a tenant's policies. Its id is the version."""

    kind = "policies"

    version: int
    text: str
    own: bool
    applied_at: Micros
    initiator: str
    # The numbers of the memories that may still have to take a shorter retention from this version.
    redate_from: int = 0
    redate_below: int = 0


class Credential(Fact, kw_only=True):
    """What a token may do. The token's secret is derived from the keyring and stored nowhere."""

    kind = "credentials"

    role: Role
    label: str | None = None
    agent: str | None = None
    scopes: list[str] | None = None
    purposes: list[str] | None = None
    origin: Origin = "user_statement"
    access: Literal["read", "write", "both"] = "both"
    all_subjects: bool = False
    operator: bool = False
    created_at: Micros = 0
    revoked_at: Micros | None = None

    @property
    def initiator(self) -> str:
        """How the audit trail names it."""
        return f"{self.label} ({self.id})" if self.label else self.id


class Ends(Struct):
    """The end of each partition of `memory` at one moment."""

    generation: int
    offsets: list[int]


class Cut(Fact, kw_only=True):
    """Refuses writes that carry all of `marks` and lie below `ends`; with no `ends`, until a readmission."""

    kind = "cuts"

    marks: list[str]  # The rarest first: cuts are looked up by it.
    ends: Ends | None
    person: str | None
    at: Micros


class Hold(Fact, kw_only=True):
    """Keeps memories that carry all of `marks` and, if any are listed, one of `ids`. A restriction also hides them."""

    kind = "holds"

    restricts: bool
    marks: list[str]
    ids: list[str]
    case: str | None
    owner: str
    placed_at: Micros = 0
    review_by: Micros


class Receipt(Fact, kw_only=True):
    """A request to forget, and how far it has come."""

    kind = "receipts"

    request: RequestKind
    stage: Stage = "hidden"
    seq: int  # Its memories are hidden by audit entries up to this number.
    credential: str
    initiator: str
    case: str | None
    due: Micros | None
    count: int
    derived: int
    others: int
    archived: int
    strategy: str | None
    requested_at: Micros
    purged_at: Micros | None = None
    removed_at: Micros | None = None
    scrubbed_at: Micros | None = None
    declared_until: Micros | None = None  # Set where files could not be checked: the provider's deadline.
    unverified: list[str] = []  # What the last scrub could not do or check, as "<location>: <why>".
    complete_at: Micros | None = None
    expires_at: Micros | None = None


class Backup(Fact, kw_only=True):
    """A backup in the vault. It is recorded before it reads anything, and removed after its files are."""

    kind = "backups"

    started_at: Micros = 0
    expires_at: Micros
    finished: bool = False


class Copy(Fact, kw_only=True):
    """A store outside that follows the purges, and confirms them by audit number."""

    kind = "copies"

    credential: str
    registered_at: Micros
    deadline: int  # How long it may take to confirm, in microseconds.
    confirmed: int
    confirmed_at: Micros
