"""What `audit` holds: one entry for each decision or read, and signed checkpoints over them."""

from unremember.events import topics
from unremember.events.facts import Fact
from unremember.model.clock import Micros


class Entry(Fact, kw_only=True):
    """A leaf of the tenant's audit tree, in exactly its encoded bytes. Its id is the request's, or empty."""

    topic = topics.AUDIT
    kind = "audit"

    id: str = ""
    seq: int = 0
    at: Micros = 0
    action: str
    reason: str | None = None  # Why it was refused.
    detail: str | None = None
    position: str | None = None  # Of a write: generation, partition and offset.
    memory_id: str | None = None
    revision: int | None = None
    memory_ids: list[str] = []
    count: int | None = None
    checksum: str | None = None
    policy_ids: list[str] = []
    policy_version: int | None = None
    strategy: str | None = None
    pii_categories: list[str] = []
    agent: str | None = None
    pipeline: str | None = None
    purpose: str | None = None
    initiator: str = "system"
    case: str | None = None
    due: Micros | None = None
    target: str | None = None  # The receipt, hold, credential, backup or copy concerned.


class Checkpoint(Fact, kw_only=True):
    """A C2SP signed note over the first `size` entries of a tenant, all committed before it was signed."""

    topic = topics.AUDIT
    kind = "checkpoints"

    size: int
    at: Micros
    note: str


# The actions that hand content to someone.
DISCLOSURES = ("recall", "context", "get", "list", "explain", "values/get", "review", "access", "export")


def position(generation: int, partition: int, offset: int) -> str:
    """How an entry names the place of a write."""
    return f"{generation}:{partition}:{offset}"


def origin_line(fingerprint: str, tenant: str) -> str:
    """Names one tenant's log in its checkpoints."""
    return f"unremember/{fingerprint}/{tenant}"
