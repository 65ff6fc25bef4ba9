"""The keyword arguments that several calls share, for editors and type checkers. The request models check them."""

from datetime import datetime, timedelta
from typing import Any, Literal, TypedDict

from unremember.model.vocabulary import Derivation, Origin, Type


class Contract(TypedDict, total=False):
    subject: str
    about: list[str]
    shared: bool
    metadata: dict[str, Any]
    key: str | None
    type: Type
    agent: str | None
    pipeline: str | None
    thread: str | None
    origin: Origin | None
    source: str | None
    derived_from: list[str]
    derivation: Derivation | None
    purpose: str | None
    valid_from: datetime | str | None
    valid_to: datetime | str | None
    ttl: timedelta | str | None
    expires_at: datetime | str | None
    recorded_at: datetime | str | None
    imported: bool
    replace: bool
    if_revision: int | None
    idempotency_key: str
    timeout: float


class Capturing(TypedDict, total=False):
    subject: str
    about: list[str]
    thread: str
    source: str
    agent: str
    pipeline: str
    purpose: str
    ttl: timedelta | str


class Reading(TypedDict, total=False):
    agent: str | None
    purpose: str | None


class Scope(Reading, total=False):
    subject: str
    all_subjects: bool
    where: dict[str, Any] | None
    content_where: dict[str, Any] | None
    as_of: datetime | str | None
    types: list[Type] | None
    thread: str | None
    source: str | None
    key_prefix: str | None


class Listing(Scope, total=False):
    newest_first: bool
    status: Literal["stale", "conflicted"] | None


class Case(TypedDict, total=False):
    case: str | None
    due: datetime | str | None
    dry_run: bool
    timeout: float


class Selection(TypedDict, total=False):
    subject: str
    source: str
    thread: str
    agent: str


class Forgetting(Selection, Case, total=False):
    tombstone: bool
