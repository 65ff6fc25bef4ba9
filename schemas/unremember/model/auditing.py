"""What an auditor can ask a gateway. All of it is answered from the audit topic, so it needs no database."""

from typing import Annotated, Any

from pydantic import Field

from unremember.model.fields import Moment, Request
from unremember.model.operations import Operation
from unremember.model.results import Result
from unremember.model.tokens import TENANT_PATTERN
from unremember.model.vocabulary import OVERSEERS

KEY_PATH = "/v1/audit/key"

_Wanted = Annotated[list[Annotated[str, Field(min_length=1, max_length=256)]], Field(max_length=100)]


class Selection(Request):
    """Entries that pass every filter given. A filter with several values takes any of them, in either case."""

    since: Moment | None = Field(None, description="Inclusive.")
    before: Moment | None = Field(None, description="Exclusive.")
    agent: _Wanted | None = None
    policy: _Wanted | None = None
    category: _Wanted | None = None
    action: _Wanted | None = None
    case: _Wanted | None = None
    memory: _Wanted | None = None


class OfTrail(Request):
    tenant: str | None = Field(
        None,
        pattern=f"^({TENANT_PATTERN}|_system|_unknown-[0-9]{{1,3}})$",
        description="Only the operator may name another tenant than their own.",
    )
    wait: float = Field(15, ge=0, le=60, description="Seconds to wait for the gate to record and sign what is queued.")


class LatestEntries(OfTrail):
    where: Selection = Field(default_factory=Selection)
    limit: int = Field(20, ge=1, le=1000)


class Entries(Result):
    entries: list[dict[str, Any]] = Field(description="Oldest first, as in a bundle.")
    current: bool = Field(description="False if the gate did not answer, so that recent calls may be missing.")


class SignedCheckpoint(Result):
    checkpoint: str = Field(description="A C2SP signed note.")
    origin: str
    size: int
    current: bool = Field(description="False if the gate did not answer, so that this is the last one that it signed.")


class PublicKey(Result):
    public_key: str


EXPORT = Operation("audit/export", OfTrail, bytes, "read", OVERSEERS, "The whole audit trail, as a bundle")
CHECKPOINT = Operation("audit/checkpoint", OfTrail, SignedCheckpoint, "read", OVERSEERS, "A checkpoint to keep")
SHOW = Operation("audit/show", LatestEntries, Entries, "read", OVERSEERS, "The latest audit entries")
