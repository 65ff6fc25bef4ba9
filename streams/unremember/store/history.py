"""Searches and sums the audit trail through `audit_days` and `audit_blocks`, without reading all of it."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

from unremember.events.audit import Entry
from unremember.model.clock import DAY
from unremember.model.oversight import DaySum, HistoryFilter, Sums
from unremember.store.database import Database, array, load

_EPOCH = date(1970, 1, 1)
# True of an entry exactly when it is true of its row in `audit_days`.
_MATCHES = """(%(actions)s::text[] IS NULL OR action = ANY(%(actions)s))
    AND (%(refused)s::boolean IS NULL OR (reason IS NOT NULL) = %(refused)s)
    AND (%(agent)s::text IS NULL OR agent = %(agent)s)
    AND (%(policy)s::text IS NULL OR %(policy)s = ANY(policy_ids))
    AND (%(category)s::text IS NULL OR %(category)s = ANY(pii_categories))"""
_DAYS = f"audit_days WHERE tenant = %(tenant)s AND day BETWEEN %(since)s::int AND %(until)s::int AND {_MATCHES}"
# One entry can name ten thousand memories, which no page needs.
_COLUMNS = ", ".join(f'"{name}"' for name in Entry.__struct_fields__ if name != "memory_ids")


def day_of(number: int) -> date:
    """The day with this number, counted from 1970."""
    return _EPOCH + timedelta(days=number)


def prefer_hashing(db: Database) -> None:
    """Until the transaction ends. The planner expects few rows, and would sort them all in order to group them."""
    db.execute("SET LOCAL enable_sort = off")


def page(
    db: Database, tenant: str, wanted: HistoryFilter, past: int | None, limit: int, *, oldest_first: bool = False
) -> list[Entry]:
    """The matches past an entry, without `memory_ids`. It reads at most one block for each, and one more."""
    prefer_hashing(db)
    order = "" if oldest_first else "DESC"
    query = f"""
        WITH shapes AS MATERIALIZED (
            SELECT shape, greatest(min(first_seq), %(after)s::bigint + 1) AS low,
                   least(max(last_seq), %(before)s::bigint - 1) AS high
            FROM {_DAYS} GROUP BY shape),
        span AS MATERIALIZED (SELECT min(low) AS low, max(high) AS high FROM shapes)
        SELECT a.* FROM (
            SELECT DISTINCT b.block FROM shapes s, LATERAL (
                SELECT block FROM audit_blocks
                WHERE tenant = %(tenant)s AND shape = s.shape AND block BETWEEN s.low / 1024 AND s.high / 1024
                ORDER BY block {order} LIMIT %(limit)s::bigint + 1) b
            ORDER BY b.block {order} OFFSET 0) blocks,
        LATERAL (
            SELECT {_COLUMNS} FROM audit
            WHERE tenant = %(tenant)s AND {_MATCHES}
              AND at / {DAY} BETWEEN %(since)s::int AND %(until)s::int AND seq BETWEEN
                greatest(block * 1024, (SELECT low FROM span)) AND least(block * 1024 + 1023, (SELECT high FROM span))
            ORDER BY seq {order} LIMIT %(limit)s) a
        ORDER BY blocks.block {order}, a.seq {order} LIMIT %(limit)s"""
    bounds = {"after": None, "before": None, "after" if oldest_first else "before": past, "limit": limit}
    return load(db, Entry, query, _parameters(tenant, wanted) | bounds)


def whole(db: Database, tenant: str, numbers: Iterable[int]) -> list[Entry]:
    """These entries, oldest first."""
    query = "SELECT * FROM audit WHERE tenant = %(tenant)s AND seq = ANY(%(numbers)s::bigint[]) ORDER BY seq"
    return load(db, Entry, query, {"tenant": tenant, "numbers": array(numbers)})


def sums(db: Database, tenant: str, wanted: HistoryFilter) -> Sums:
    prefer_hashing(db)
    parameters = _parameters(tenant, wanted)
    by_day = f"SELECT day, action, reason IS NOT NULL, sum(entries)::bigint FROM {_DAYS} GROUP BY 1, 2, 3"
    days = [
        DaySum(day=day_of(day), action=action, refused=refused, entries=entries)
        for day, action, refused, entries in sorted(db.execute(by_day, parameters))
    ]
    by_label = f"""
        WITH shapes AS MATERIALIZED (
            SELECT shape, min(day) AS day, sum(entries) AS entries FROM {_DAYS} GROUP BY shape)
        SELECT kind, label, sum(entries)::bigint FROM shapes s,
            LATERAL (SELECT agent, policy_ids, pii_categories FROM audit_days
                     WHERE tenant = %(tenant)s AND day = s.day AND shape = s.shape OFFSET 0) d,
            LATERAL (VALUES ('agents', ARRAY[agent]), ('policies', policy_ids), ('categories', pii_categories))
                v(kind, labels),
            unnest(labels) label
        WHERE label IS NOT NULL GROUP BY 1, 2 ORDER BY 3 DESC, 2"""
    labels: dict[str, dict[str, int]] = {"agents": {}, "policies": {}, "categories": {}}
    for kind, label, entries in db.execute(by_label, parameters):
        labels[kind][label] = entries
    return Sums(days=days, **labels)


def _parameters(tenant: str, wanted: HistoryFilter) -> dict[str, Any]:
    return {
        "tenant": tenant,
        "since": ((wanted.since or date.min) - _EPOCH).days,
        "until": ((wanted.until or date.max) - _EPOCH).days,
        **wanted.model_dump(include={"actions", "refused", "agent", "policy", "category"}),
    }
