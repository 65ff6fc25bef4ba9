"""Counts across a tenant: what expires when, what is overdue, what is in conflict, and which requests are open."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from unremember.events.governance import Receipt
from unremember.events.views import Stored
from unremember.model.clock import DAY, SECOND, moment
from unremember.model.oversight import Backlog, Census, Expiring, Requests
from unremember.store import governance, memories
from unremember.store.database import Database, array
from unremember.store.gates import KEPT, OF_TENANT, STATUS, VALID, carrying
from unremember.store.history import day_of, prefer_hashing

# Purging is done in chunks, so a memory that was hidden just now is not overdue.
_GRACE = 300 * SECOND


def census(db: Database, tenant: str, now: int) -> Census:
    """It reads each of the tenant's memories once."""
    query = f"""
        SELECT CASE WHEN m.phase = 'archived' AND m.expires_at + m.archive_for > %(now)s
                         AND (SELECT true FROM revoked r WHERE r.id = m.id AND r.pending LIMIT 1) IS NULL
                    THEN 'archived'
                    WHEN status NOT IN ('revoked', 'purged') THEN status
                    WHEN {KEPT} THEN 'kept'
                    WHEN hidden_at < %(now)s - {_GRACE} THEN 'unpurged' ELSE 'purging' END,
               m.expires_at / {DAY}, m.policy_ids[1], m.type = 'transcript', count(*),
               count(*) FILTER (WHERE m.has_people), min(hidden_at),
               count(*) FILTER (WHERE m.review_by <= %(now)s), min(m.review_by)
        FROM (SELECT m.*, CASE WHEN status IN ('revoked', 'purged') THEN least(
                  (SELECT min(at) FROM (SELECT * FROM revoked WHERE id = m.id OFFSET 0) r WHERE pending),
                  m.expires_at + CASE m.phase WHEN 'live' THEN 0 ELSE m.archive_for END) END AS hidden_at
              FROM (SELECT m.*, {STATUS} AS status FROM {OF_TENANT} OFFSET 0) m) m
        GROUP BY 1, 2, 3, 4"""
    totals: Counter[str] = Counter()
    expiring: Counter[tuple[int, str]] = Counter()
    late: dict[str, list[tuple[int, int]]] = defaultdict(list)
    prefer_hashing(db)
    rows = db.execute(query, memories.present(tenant, now))
    for state, day, policy, transcript, count, personal, hidden_at, reviews, review_by in rows:
        totals[state] += count
        if state == "unpurged":
            late["unpurged"].append((count, hidden_at))
            late["transcripts"] += [(count, hidden_at)] * transcript
        elif state not in ("archived", "kept", "purging"):
            expiring[day, policy or ""] += count
            totals["personal"] += personal
            late["reviews"] += [(reviews, review_by)] * (reviews > 0 and state != "restricted")
    return Census(
        counted_at=moment(now),
        expiring=[
            Expiring(day=day_of(day), policy=policy or None, count=count)
            for (day, policy), count in sorted(expiring.items())
        ],
        **{name: totals[name] for name in ("personal", "archived", "kept", "conflicted")},
        **{name: _backlog(late[name]) for name in ("unpurged", "transcripts", "reviews")},
    )


def _backlog(parts: Sequence[tuple[int, int]]) -> Backlog:
    return Backlog(count=sum(count for count, _ in parts), since=moment(min((at for _, at in parts), default=None)))


def requests(db: Database, tenant: str, wanted: Requests, now: int) -> tuple[list[Receipt], int, int]:
    """The first receipts, how many there are, and how many are not scrubbed by their due date."""
    stages = "'hidden', 'removed', 'scrubbed'" if wanted.open else "'complete'"
    formal = """request IN ('erase', 'offboard') OR "case" IS NOT NULL OR due IS NOT NULL"""
    condition = f"stage IN ({stages}) AND ({'true' if wanted.routine else formal})"
    order = "stage = 'scrubbed', due, requested_at DESC" if wanted.open else "requested_at DESC"
    found = governance.where(db, Receipt, tenant, f"{condition} ORDER BY {order} LIMIT %(limit)s", limit=wanted.limit)
    counts = f"""SELECT count(*), count(*) FILTER (WHERE due < %(now)s AND stage IN ('hidden', 'removed'))
                 FROM receipts WHERE tenant = %(tenant)s AND {condition}"""
    total, overdue = db.execute(counts, {"tenant": tenant, "now": now}).fetchall()[0]
    return found, total, overdue


def conflicts(db: Database, tenant: str, scope: str | None, now: int, limit: int) -> list[list[Stored]]:
    """The rival values of the keys that have been in conflict longest, in one scope or in all."""
    open = f"{STATUS} = 'conflicted' AND {VALID}"
    slots = f"""SELECT m.slot FROM (SELECT * FROM memories WHERE conflicted_until > %(now)s OFFSET 0) m
                WHERE m.tenant = %(tenant)s AND (%(scope)s::text IS NULL OR m.scope = %(scope)s) AND {open}
                GROUP BY 1 ORDER BY min(m.seq) LIMIT %(limit)s"""
    parameters = memories.present(tenant, now, scope=scope, limit=limit)
    rivals: dict[str | None, list[Stored]] = {slot: [] for (slot,) in db.execute(slots, parameters)}
    for each in memories.select(db, carrying("slots"), open, parameters | {"slots": array(rivals)}, "ORDER BY m.seq"):
        rivals[each.state.slot].append(each)
    return list(rivals.values())


def concerning(
    db: Database, tenant: str, marks: Iterable[str], now: int, offset: int, limit: int
) -> tuple[list[Stored], Counter[str], Counter[str]]:
    """A page of the memories that carry any of these marks, and how many of all have each status and category."""
    parameters = memories.present(tenant, now, any=array(marks), offset=offset, limit=limit)
    rows = f"{carrying('any')} WHERE m.tenant = %(tenant)s"
    statuses: Counter[str] = Counter()
    categories: Counter[str] = Counter()
    counted = f"SELECT {STATUS}, m.pii_categories, count(*) FROM {rows} GROUP BY 1, 2"
    for status, found, count in db.execute(counted, parameters):
        statuses[status] += count
        categories.update(dict.fromkeys(found, count))
    page = f"(SELECT * FROM {rows} ORDER BY m.seq DESC OFFSET %(offset)s LIMIT %(limit)s) m"
    return memories.select(db, page, "true", parameters, "ORDER BY m.seq DESC"), statuses, categories
