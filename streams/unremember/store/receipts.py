"""Finds the receipts that can move on. These queries only narrow the search: `rules.stages` decides."""

from unremember.events.commands import Progress
from unremember.events.governance import Receipt
from unremember.store.database import Database, array, column, load, value

_FIRST_BACKUP = f"(SELECT coalesce(min(started_at), {2**62}) FROM backups)"
# After a loss of Kafka, an older backup can hold memories that a request never saw. Its cut stays to reach them.
LAPSING = f"ends IS NOT NULL AND (ends->>'generation' = '1' OR at < {_FIRST_BACKUP})"
_OWED = """(SELECT true FROM copies c WHERE c.tenant = r.tenant AND c.registered_at <= r.requested_at
    AND c.confirmed < r.seq LIMIT 1) IS NOT NULL"""

# Each takes `tenant`, and the fields of a Progress.
_MOVABLE = {
    "removed": "SELECT * FROM receipts WHERE stage = 'hidden' AND tenant = %(tenant)s AND purged_at <= %(as_of)s",
    "scrubbed": """SELECT * FROM receipts WHERE stage = 'removed' AND tenant = %(tenant)s AND purged_at <= %(as_of)s
        AND (%(unverified)s::text[] = '{}' OR declared_until IS NULL
             AND (unverified <> %(unverified)s::text[] OR %(declared_until)s::bigint IS NOT NULL))""",
    "complete": f"""SELECT * FROM receipts
            WHERE stage = 'removed' AND tenant = %(tenant)s AND declared_until <= %(as_of)s
        UNION ALL SELECT * FROM receipts r WHERE stage = 'scrubbed' AND tenant = %(tenant)s
            AND requested_at < {_FIRST_BACKUP} AND purged_at < {_FIRST_BACKUP} AND NOT {_OWED}""",
}


def movable(db: Database, progress: Progress, limit: int) -> list[Receipt]:
    parameters = {name: getattr(progress, name) for name in ("tenant", "as_of", "unverified", "declared_until")}
    return load(db, Receipt, f"{_MOVABLE[progress.stage]} LIMIT %(limit)s", parameters | {"limit": limit})


def tenants_at(db: Database, *stages: str) -> list[str]:
    query = """SELECT DISTINCT t.tenant FROM trees t, unnest(%(stages)s::text[]) AS wanted(stage),
               LATERAL (SELECT FROM receipts WHERE stage = wanted.stage AND tenant = t.tenant LIMIT 1) found"""
    return column(db, query, {"stages": array(stages)})


def oldest_unscrubbed(db: Database) -> int | None:
    """When the first was purged of those that no scrub has come to yet."""
    found = value(db, "SELECT min(purged_at) FROM receipts WHERE stage = 'removed' AND unverified = '{}'")
    return None if found is None else int(found)


def closed_cuts(db: Database) -> dict[str, int]:
    """For each tenant with cuts that can lapse, the time of its first."""
    query = f"SELECT tenant, min(at) FROM cuts WHERE {LAPSING} GROUP BY 1"
    return dict(db.execute(query).fetchall())
