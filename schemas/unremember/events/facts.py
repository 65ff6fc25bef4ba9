"""What the gate has decided about memories. Each event holds the full state of one key."""

from typing import ClassVar, Literal

from msgspec import Struct

from unremember.events import topics
from unremember.events.topics import Topic
from unremember.model.clock import Micros, moment
from unremember.model.vocabulary import Derivation, Origin, TurnStage, Type


class Fact(Struct, kw_only=True):
    topic: ClassVar[Topic] = topics.GOVERNANCE
    kind: ClassVar[str]  # The middle of its Kafka key, and the name of its table.

    tenant: str
    id: str

    def place(self) -> tuple[Topic, str]:
        """The topic and key under which it is kept."""
        return self.topic, f"{self.tenant}/{self.kind}/{self.id}"

    @classmethod
    def removal(cls, tenant: str, id: str) -> "Removed":
        return Removed(tenant=tenant, id=id, of=cls.kind)


class Removed(Fact, kw_only=True):
    """Takes the place of a key's state. It is not a null value, which compaction would drop before all had seen it."""

    of: str

    def place(self) -> tuple[Topic, str]:
        topic = topics.shared(self.tenant) if self.of == SharedValue.kind else _TOPIC_OF.get(self.of, self.topic)
        return topic, f"{self.tenant}/{self.of}/{self.id}"


class State(Fact, kw_only=True):
    """A memory's contract. It holds no content: people, sources and threads appear as marks."""

    topic = topics.RECORDS
    kind = "memories"

    seq: int  # The number of the audit entry that admitted it, which orders a tenant's memories.
    # An archived memory has its bodies in the vault alone; a discarding one waits for the janitor to delete them.
    phase: Literal["live", "archived", "discarding"] = "live"
    revision: int = 1
    stored_from: int = 1  # The oldest revision whose body is stored.
    wanted_from: int = 1  # Bodies of older revisions are hidden, and purged once nothing keeps them.
    type: Type
    turn: TurnStage | None = None
    scope: str
    marks: list[str]
    slot: str | None
    replaceable: bool
    checksum: str
    fingerprint: str  # The same for a repeat of the same fact.
    echo: str  # The same for the same wording about the same person.
    echoes: list[str]  # `echo` for each revision and each person: what its tombstones will refuse.
    episode: str | None  # `echo` with the thread, source and stated time of an episode.
    author: str
    owner: str
    agent: str | None
    pipeline: str | None
    origin: Origin
    stated_at: Micros | None  # When the person last said, themselves, what it rests on.
    derived_from: list[str]
    derivation: Derivation | None
    purpose: str
    has_people: bool
    pii_categories: list[str]
    recorded_at: Micros
    valid_from: Micros
    dated: bool  # Whether the writer gave `valid_from`.
    valid_to: Micros | None
    superseded_at: Micros | None = None
    conflicted_until: Micros | None = None
    stale_at: Micros | None = None
    clock_start: Micros
    own_limit: Micros | None  # The writer's `ttl`, as a moment.
    expires_at: Micros = 0
    limited_by: str = ""
    keep_until: Micros = 0
    review_by: Micros | None = None
    policy_ids: list[str] = []
    policy_version: int = 0
    legal_basis: str | None = None
    strategy: str = ""
    archive_for: int = 0


class Body(Fact, kw_only=True):
    """One revision of all that a memory says, and of the names that it was given."""

    topic = topics.RECORDS
    kind = "bodies"

    revision: int
    at: Micros
    content: str
    content_is_json: bool
    metadata: str
    subject: str | None
    about: list[str]
    key: str | None
    source: str | None
    thread: str | None
    dimensions: int
    vectors: bytes  # Little-endian float16, one row for each window of the text.

    def place(self) -> tuple[Topic, str]:
        return self.topic, f"{self.tenant}/{self.kind}/{self.id}/{self.revision}"


class Remnant(Fact, kw_only=True):
    """The content-free row that a soft delete leaves."""

    topic = topics.RECORDS
    kind = "remnants"

    type: Type
    turn: TurnStage | None
    agent: str | None
    purpose: str
    policy_ids: list[str]
    recorded_at: Micros
    purged_at: Micros
    cause: str


class Lineage(Fact, kw_only=True):
    """The sources of a derived memory."""

    topic = topics.LINEAGE
    kind = "lineage"

    sources: list[str]


class Revocation(Fact, kw_only=True):
    """A page of the ledger: memories that are never served again. Its id is the number of its audit entry."""

    topic = topics.REVOCATIONS
    kind = "revoked"

    at: Micros
    cause: str  # "expiry", "archive_expiry", or the kind of a request.
    receipt: str | None
    strategy: str | None  # None leaves each memory its own.
    tombstone: bool
    memories: list[str]


class Tombstone(Fact, kw_only=True):
    """Refuses the re-learning of purged content. Its id is a keyed mark of that content."""

    topic = topics.PURGES
    kind = "tombstones"

    at: Micros
    until: Micros


class SharedValue(Fact, kw_only=True):
    """A value of a tenant's shared state, for consumers that read Kafka directly."""

    kind = "shared"

    key: str
    content: str
    content_is_json: bool
    revision: int
    purpose: str
    origin: Origin
    expires_at: Micros
    policy_ids: list[str]
    strategy: str
    pii_categories: list[str]

    def place(self) -> tuple[Topic, str]:
        return topics.shared(self.tenant), f"{self.tenant}/{self.kind}/{self.id}"

    def headers(self) -> list[tuple[str, bytes]]:
        return [
            ("expires-at", moment(self.expires_at).isoformat().encode()),
            ("policy-ids", ",".join(self.policy_ids).encode()),
            ("purge-strategy", self.strategy.encode()),
            ("pii-categories", ",".join(self.pii_categories).encode()),
        ]


class Padding(Fact, kw_only=True):
    """Makes a segment roll. All of a tenant's have one key, so an older one's going shows that compaction has run."""

    kind = "padding"

    shared: bool

    def place(self) -> tuple[Topic, str]:
        return topics.shared(self.tenant) if self.shared else topics.RECORDS, f"{self.tenant}/{self.kind}/"


_TOPIC_OF = {kind.kind: kind.topic for kind in (State, Body, Remnant, Lineage, Tombstone)}
