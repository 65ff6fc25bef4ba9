"""Reads credentials, policies, cuts, holds, receipts and outcomes."""

from collections.abc import Iterable
from typing import Any, TypeVar

from unremember.events.audit import Entry
from unremember.events.facts import Fact, Tombstone
from unremember.events.governance import Cut, PolicyFile
from unremember.store.database import Database, array, column, each, load

F = TypeVar("F", bound=Fact)

REDATING = "redate_from < redate_below"  # Of a row of `policies`: some memories are still to take its terms.


def one(db: Database, kind: type[F], tenant: str, id: str) -> F | None:
    return next(iter(where(db, kind, tenant, "id = %(id)s", id=id)), None)


def where(db: Database, kind: type[F], tenant: str, condition: str = "true", **parameters: Any) -> list[F]:
    """A tenant's facts of one kind. The condition may end in ORDER BY and LIMIT."""
    query = f"SELECT * FROM {kind.kind} WHERE tenant = %(tenant)s AND {condition}"
    return load(db, kind, query, {"tenant": tenant, **parameters})


def matching(db: Database, kind: type[F], tenant: str, indexed: str, values: Iterable[str]) -> list[F]:
    query = f"SELECT f.* FROM {each(kind.kind, indexed, 'values', 'f')} WHERE f.tenant = %(tenant)s"
    return load(db, kind, query, {"tenant": tenant, "values": array(set(values))})


def policy_file(db: Database, tenant: str) -> PolicyFile | None:
    return next(iter(where(db, PolicyFile, tenant, "true ORDER BY version DESC LIMIT 1")), None)


def followers(db: Database) -> list[str]:
    """The tenants that follow the operator's default policies."""
    latest = "SELECT DISTINCT ON (tenant) tenant, own FROM policies ORDER BY tenant, version DESC"
    return column(db, f"SELECT tenant FROM ({latest}) latest WHERE NOT own")


def outcomes(db: Database, tenant: str, requests: Iterable[str]) -> list[Entry]:
    """Every entry that has answered one of these requests, oldest first."""
    return sorted(matching(db, Entry, tenant, "id <> '' AND id", requests), key=lambda entry: entry.seq)


def cuts(db: Database, tenant: str, marks: Iterable[str]) -> list[Cut]:
    return matching(db, Cut, tenant, "marks[1]", marks)


def tombstones(db: Database, tenant: str, marks: Iterable[str]) -> list[Tombstone]:
    return matching(db, Tombstone, tenant, "id", marks)


def lapsed(db: Database, kind: type[Fact], tenant: str, deadline: str, now: int) -> list[str]:
    """Some ids of a tenant's facts whose indexed `deadline` column has passed."""
    due = f"SELECT tenant, id FROM {kind.kind} WHERE {deadline} <= %(now)s OFFSET 0"
    return column(
        db, f"SELECT id FROM ({due}) due WHERE tenant = %(tenant)s LIMIT 5000", {"tenant": tenant, "now": now}
    )
