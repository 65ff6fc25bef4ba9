"""What holds cover, and what they keep from being destroyed."""

from unremember.events.commands import Selector
from unremember.events.governance import Hold
from unremember.store.database import Database, value
from unremember.store.gates import COVERED, REVOKED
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


def keeping(db: Database, tenant: str, receipt: str, now: int) -> tuple[dict[str, int], int, int | None]:
    """Of a receipt's unpurged memories: how many each hold keeps, how many a legal minimum keeps, and until when."""
    parameters = {"tenant": tenant, "receipt": receipt, "now": now}
    by_hold = f"SELECT h.id, count(*) FROM holds h, {PENDING_OF_RECEIPT} WHERE h.tenant = %(tenant)s AND {COVERED}"
    by_law = f"SELECT count(*), max(m.keep_until) FROM {PENDING_OF_RECEIPT} WHERE m.keep_until > %(now)s"
    held: dict[str, int] = dict(db.execute(f"{by_hold} GROUP BY 1", parameters).fetchall())
    count, until = db.execute(by_law, parameters).fetchall()[0]
    return held, count, until
