"""What is revoked, and what of it is still to be purged. What remains is a query, not a job."""

from collections.abc import Iterable, Sequence

from unremember.events.facts import State
from unremember.events.views import Doomed
from unremember.store.database import Database, Parameters, array, column, each, load
from unremember.store.gates import KEPT, REVOKED
from unremember.store.governance import REDATING

_SUMMED = """LATERAL (
    SELECT max(at) AS at, array_agg(cause) AS causes, array_remove(array_agg(strategy), NULL) AS strategies,
           array_remove(array_agg(receipt::text), NULL) AS receipts, bool_or(tombstone) AS tombstone FROM ({}) r) o"""
_WRITTEN = """SELECT at, cause, strategy, receipt, tombstone
    FROM (SELECT * FROM revoked WHERE id = m.id OFFSET 0) r WHERE pending"""
# The order that a tick will write for a memory past its deadline.
_DUE = f"SELECT m.expires_at, 'expiry', NULL, NULL, true WHERE m.expires_at <= %(now)s AND NOT {REVOKED}"
# Judged once, and usually false, which spares a write the look at all memories with its wording.
_ANY_AWAITS = """((SELECT true FROM revoked WHERE tenant = %(tenant)s AND pending LIMIT 1)
    OR (SELECT true FROM memories WHERE phase = 'live' AND expires_at <= %(now)s LIMIT 1))"""
_ORDERS = _SUMMED.format(_WRITTEN)
_WORK = """CASE WHEN m.phase = 'discarding' THEN 'discard'
    WHEN m.phase = 'live' AND m.strategy = 'archive_then_delete' AND 'expiry' = ALL(o.causes) AND o.strategies = '{}'
    THEN 'archive' ELSE 'purge' END"""
_MEMORY = "LATERAL (SELECT * FROM memories WHERE id = due.id OFFSET 0) m"

# Each is a FROM item `m` and takes `now`.
EXPIRED = f"""(SELECT * FROM (SELECT * FROM memories WHERE phase = 'live' AND expires_at <= %(now)s OFFSET 0) m
    WHERE NOT {REVOKED}) m"""
ARCHIVES_EXPIRED = """(SELECT * FROM (
        SELECT * FROM memories WHERE phase = 'archived' AND expires_at + archive_for <= %(now)s OFFSET 0) m
    WHERE (SELECT true FROM revoked r WHERE r.id = m.id AND r.cause <> 'expiry' LIMIT 1) IS NULL) m"""
OLD_REVISIONS = f"""(SELECT * FROM (SELECT * FROM memories WHERE stored_from < wanted_from OFFSET 0) m
    WHERE m.phase = 'live' AND NOT {KEPT}) m"""
PENDING_OF_RECEIPT = (
    f"(SELECT id FROM revoked WHERE receipt = %(receipt)s AND pending IS TRUE OFFSET 0) due CROSS JOIN {_MEMORY}"
)
PENDING = f"""(SELECT id FROM revoked WHERE tenant = %(tenant)s AND pending ORDER BY rank DESC OFFSET 0) due
    CROSS JOIN {_MEMORY}"""


def _doomed(db: Database, rows: str, condition: str, parameters: Parameters, orders: str = _ORDERS) -> list[Doomed]:
    found = load(
        db,
        Doomed,
        f"""SELECT m AS state, {_WORK} AS work, o.* FROM {rows} CROSS JOIN {orders}
            WHERE m.tenant = %(tenant)s AND o.at IS NOT NULL AND {condition} LIMIT %(limit)s::bigint""",
        parameters,
    )
    return list({each.state.id: each for each in found}.values())


def next_to(db: Database, work: str, tenant: str, now: int, limit: int) -> list[Doomed]:
    """Hidden memories that nothing keeps, and whose next step is `work`."""
    parameters = {"tenant": tenant, "now": now, "limit": limit, "work": work}
    return _doomed(db, PENDING, f"NOT {KEPT} AND {_WORK} = %(work)s", parameters)


def among(db: Database, tenant: str, ids: Iterable[str], now: int) -> list[Doomed]:
    """Those of these memories that are hidden, and that nothing keeps."""
    parameters = {"tenant": tenant, "now": now, "limit": None, "ids": array(ids)}
    return _doomed(db, each("memories", "id", "ids", "m"), f"NOT {KEPT}", parameters)


def echoing(db: Database, tenant: str, proposed: Sequence[State], now: int) -> list[Doomed]:
    """Hidden or expired memories that share a wording with one of these, and whose tombstones are not written yet."""
    echoes = array({echo for state in proposed for echo in state.echoes})
    rows = f"""(SELECT * FROM (
            SELECT m.* FROM {each("memories", "echo", "echoes", "m")} UNION ALL
            SELECT * FROM memories WHERE cardinality(echoes) > 1 AND echoes && %(echoes)s::text[] OFFSET 0) m
        WHERE {_ANY_AWAITS} AND (m.expires_at <= %(now)s OR {REVOKED}) OFFSET 0) m"""
    parameters = {"tenant": tenant, "now": now, "limit": None, "echoes": echoes}
    return _doomed(db, rows, "true", parameters, _SUMMED.format(f"{_WRITTEN} UNION ALL {_DUE}"))


def revoked(db: Database, tenant: str, ids: Iterable[str]) -> set[str]:
    query = f"SELECT r.id FROM {each('revoked', 'id', 'ids', 'r')} WHERE r.tenant = %(tenant)s"
    return set(column(db, query, {"ids": array(ids), "tenant": tenant}))


def finished(db: Database, receipts: Iterable[str]) -> list[str]:
    """Those of these receipts that have nothing left to purge."""
    query = """SELECT id FROM unnest(%(ids)s::text[]) AS wanted(id)
               WHERE (SELECT true FROM revoked WHERE receipt = wanted.id AND pending IS TRUE LIMIT 1) IS NULL"""
    return column(db, query, {"ids": array(receipts)})


def _awaiting(condition: str) -> str:
    """The tenants with a hidden memory that nothing keeps, and that meets a condition."""
    one = f"SELECT true FROM {PENDING} CROSS JOIN {_ORDERS} WHERE {condition} AND NOT {KEPT} LIMIT 1"
    return f"SELECT tenant FROM trees t WHERE ({one.replace('%(tenant)s', 't.tenant')})"


def tenants_with_vault_work(db: Database, now: int) -> list[str]:
    # The first test spares the look into the ledger for each of a large purge's memories.
    condition = f"(m.phase = 'discarding' OR m.strategy = 'archive_then_delete') AND {_WORK} <> 'purge'"
    return column(db, _awaiting(condition), {"now": now})


def tenants_with_backlog(db: Database, now: int) -> set[str]:
    """The tenants with hidden memories that a tick would purge."""
    return set(column(db, _awaiting(f"{_WORK} = 'purge'"), {"now": now}))


def tenants_with_purges(db: Database, now: int) -> set[str]:
    """The tenants with text that is due to go, and that a tick would hide or purge."""
    query = f"""SELECT tenant FROM {EXPIRED} UNION SELECT tenant FROM {ARCHIVES_EXPIRED}
                UNION SELECT tenant FROM {OLD_REVISIONS}"""
    return {*column(db, query, {"now": now}), *tenants_with_backlog(db, now)}


def tenants_with_work(db: Database, now: int, unsigned_since: int) -> set[str]:
    """The tenants for which a tick would do something."""
    query = f"""SELECT tenant FROM tombstones WHERE until <= %(now)s
               UNION SELECT tenant FROM policies WHERE {REDATING}
               UNION SELECT tenant FROM receipts WHERE expires_at <= %(now)s
               UNION SELECT tenant FROM trees WHERE size > signed_size AND signed_at <= %(unsigned_since)s"""
    return {*tenants_with_purges(db, now), *column(db, query, {"now": now, "unsigned_since": unsigned_since})}


def destroyed(db: Database, tenant: str, ids: Iterable[str]) -> list[str]:
    """Those of these memories that were ordered gone, archive and all, and of which the store has nothing left."""
    query = f"""SELECT DISTINCT r.id FROM {each("revoked", "id", "ids", "r")}
                WHERE r.tenant = %(tenant)s AND r.cause <> 'expiry'
                  AND (SELECT true FROM memories WHERE id = r.id) IS NULL"""
    return column(db, query, {"ids": array(ids), "tenant": tenant})
