"""Who was given which memories, and what was decided about one."""

from collections import defaultdict
from collections.abc import Iterable

from unremember.events.audit import Entry
from unremember.store.database import Database, array, column, each, load
from unremember.store.gates import BY_ID


def recipients(db: Database, ids: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    query = f"SELECT DISTINCT g.id, g.recipient FROM {each('recipients', 'id', 'ids', 'g')} ORDER BY 2"
    for id, recipient in db.execute(query, {"ids": array(ids)}).fetchall():
        found[id].append(recipient)
    return found


def labels(db: Database, ids: Iterable[str]) -> dict[str, tuple[list[str], list[str]]]:
    """Each memory's policies and categories."""
    rows = db.execute(f"SELECT m.id, m.policy_ids, m.pii_categories FROM {BY_ID}", {"ids": array(ids)}).fetchall()
    return {id: (policies, categories) for id, policies, categories in rows}


def of_memories(db: Database, ids: Iterable[str]) -> list[str]:
    """Who has been given any of these."""
    query = f"SELECT DISTINCT g.recipient FROM {each('recipients', 'id', 'ids', 'g')} ORDER BY 1"
    return column(db, query, {"ids": array(ids)})


def of_receipt(db: Database, receipt: str) -> list[tuple[str, bool]]:
    """Who had been given any of a receipt's memories, and whether as an export."""
    query = """SELECT DISTINCT g.recipient, g.exported FROM (SELECT id FROM revoked WHERE receipt = %s OFFSET 0) r,
               LATERAL (SELECT * FROM recipients WHERE id = r.id OFFSET 0) g ORDER BY 1"""
    return [(recipient, exported) for recipient, exported in db.execute(query, (receipt,)).fetchall()]


def decisions(db: Database, tenant: str, id: str, limit: int) -> list[Entry]:
    """The latest requests that changed a memory, oldest first."""
    query = """SELECT * FROM (SELECT * FROM audit WHERE memory_id = %(id)s AND id <> '' OFFSET 0) a
               WHERE tenant = %(tenant)s ORDER BY seq DESC LIMIT %(limit)s"""
    return load(db, Entry, query, {"tenant": tenant, "id": id, "limit": limit})[::-1]
