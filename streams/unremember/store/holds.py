"""What holds cover, and what they keep from being destroyed."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from unremember.events.commands import Selector
from unremember.events.governance import Hold
from unremember.store.database import Database, Parameters, array, value
from unremember.store.gates import BY_ID, COVERED, KEPT, REVOKED
from unremember.store.ledger import PENDING_OF_RECEIPT
from unremember.store.lineage import selection


def covered(db: Database, hold: Hold) -> int:
    return _count(db, hold, "true", 0)


def kept_only_by(db: Database, hold: Hold, now: int) -> int:
    """How many memories would lose something if this hold ended now."""
    another = f"SELECT true FROM holds h WHERE h.tenant = m.tenant AND h.id <> %(hold)s AND {COVERED} LIMIT 1"
    doomed = f"""CASE m.phase
        WHEN 'live' THEN m.expires_at <= %(now)s OR m.stored_from < m.wanted_from OR {REVOKED}
        ELSE (SELECT true FROM revoked r WHERE r.id = m.id AND r.pending LIMIT 1) END"""
    return _count(db, hold, f"{doomed} AND m.keep_until <= %(now)s AND ({another}) IS NULL", now)


def _count(db: Database, hold: Hold, condition: str, now: int) -> int:
    rows, parameters = selection(Selector(marks=hold.marks, ids=hold.ids))
    query = f"SELECT count(*) FROM {rows} AND m.tenant = %(tenant)s AND {condition}"
    return int(value(db, query, parameters | {"tenant": hold.tenant, "hold": hold.id, "now": now}))


class Keeping(NamedTuple):
    """What keeps some memories from being purged."""

    memories: int = 0
    kept: int = 0
    by_hold: Mapping[str, int] = {}
    by_law: int = 0
    until: int | None = None  # The end of the longest legal minimum.


def keeping_of_receipt(db: Database, tenant: str, receipt: str, now: int) -> Keeping:
    """Among those of its memories that are not purged yet."""
    return _keeping(db, PENDING_OF_RECEIPT, {"tenant": tenant, "receipt": receipt, "now": now})


def keeping(db: Database, tenant: str, ids: Iterable[str], now: int) -> Keeping:
    return _keeping(db, BY_ID, {"tenant": tenant, "ids": array(ids), "now": now})


def _keeping(db: Database, rows: str, parameters: Parameters) -> Keeping:
    keepable = "m.phase <> 'discarding'"
    lawful = f"{keepable} AND m.keep_until > %(now)s"
    query = f"""SELECT count(*), count(*) FILTER (WHERE {KEPT}), count(*) FILTER (WHERE {lawful}),
                       max(m.keep_until) FILTER (WHERE {lawful}) FROM {rows}"""
    memories, kept, by_law, until = db.execute(query, parameters).fetchall()[0]
    query = f"""SELECT h.id, count(*) FROM holds h, {rows}
                WHERE h.tenant = %(tenant)s AND {keepable} AND {COVERED} GROUP BY 1"""
    return Keeping(memories, kept, dict(db.execute(query, parameters).fetchall()) if kept else {}, by_law, until)
