"""The topic catalogue: what each topic holds, who may use it, and how erasure reaches it."""

import zlib
from dataclasses import dataclass
from enum import StrEnum


class Cleanup(StrEnum):
    TRIMMED = "trimmed"  # By its reader, once the next stage has it. Never by age, size or compaction.
    COMPACTED = "compacted"
    KEPT = "kept"


@dataclass(frozen=True)
class Topic:
    name: str
    cleanup: Cleanup
    holds_content: bool
    erasure: str


_NO_CONTENT = "Holds no content: people, sources and threads appear only as keyed tokens."

MEMORY = Topic("memory", Cleanup.TRIMMED, True, "Trimmed once tagged; a scrub rolls and deletes its segments.")
COMMANDS = Topic("commands", Cleanup.TRIMMED, True, "Trimmed once decided; a scrub rolls and deletes its segments.")
RECORDS = Topic("records", Cleanup.COMPACTED, True, "A purge replaces each body with a marker; a scrub compacts.")
REVOCATIONS = Topic("revocations", Cleanup.COMPACTED, False, _NO_CONTENT)
LINEAGE = Topic("lineage", Cleanup.COMPACTED, False, _NO_CONTENT)
PURGES = Topic("purges", Cleanup.COMPACTED, False, _NO_CONTENT)
GOVERNANCE = Topic("governance", Cleanup.COMPACTED, False, _NO_CONTENT)
AUDIT = Topic("audit", Cleanup.KEPT, False, _NO_CONTENT)

# In the order of catching up: whether a revoked memory still awaits its purge is read from `records`.
PROJECTED = (RECORDS, REVOCATIONS, LINEAGE, PURGES, GOVERNANCE, AUDIT)
FIXED = (MEMORY, COMMANDS, *PROJECTED)

SHARED_PREFIX = "shared."
TAGGER_GROUP = "unremember-tagger"
GATE_GROUP = "unremember-gate"  # Also the start of each transactional id: unremember-gate-<partition>.

# A tenant's name starts with a letter or digit, so these can never be a customer's.
SYSTEM_TENANT = "_system"
_UNKNOWN = "_unknown-"


def shared(tenant: str) -> Topic:
    """A tenant's shared state. It has one partition, and the gate creates it with the first value."""
    erasure = "The step that hides a value replaces it with a marker; a scrub compacts."
    return Topic(SHARED_PREFIX + tenant, Cleanup.COMPACTED, True, erasure)


def named(name: str) -> Topic:
    return next((topic for topic in FIXED if topic.name == name), None) or shared(name.removeprefix(SHARED_PREFIX))


def unknown_tenant(partition: int) -> str:
    """The reserved tenant under which a partition records input that names no tenant."""
    return f"{_UNKNOWN}{partition}"


def partition_of(tenant: str, partitions: int) -> int:
    """The one partition of `commands`, and of each of the gate's topics, that a tenant uses."""
    if tenant.startswith(_UNKNOWN):
        return int(tenant.removeprefix(_UNKNOWN))
    return zlib.crc32(tenant.encode()) % partitions
