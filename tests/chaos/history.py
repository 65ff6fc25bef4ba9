"""What the clients did and saw. Times are this process's monotonic clock."""

from dataclasses import dataclass, field


@dataclass
class Call:
    """`outcome` is ok, refused (nothing changed), pending (it will take effect) or unknown."""

    kind: str  # write, forget, erase, readmit or read
    tenant: str
    subject: str
    name: str  # Unique. It is a write's text, and stands in the audit entry of any other call.
    began: float
    ended: float = float("inf")
    outcome: str = "unknown"
    id: str | None = None  # Of a write's memory.
    about: str | None = None  # The name of the write that this one derives from, or that is forgotten.
    seen: list[str] = field(default_factory=list)


@dataclass
class Ending:
    """What each tenant holds once all is calm."""

    stored: dict[str, list]  # Records, by tenant.
    audit: dict[str, list]  # Entries, by tenant.
    unverified: list[str]  # Why a tenant's trail did not verify.
    rebuilt: dict[str, list]
