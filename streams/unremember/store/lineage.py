"""Walks the lineage, and finds what a selector reaches."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from unremember.events.commands import Selector
from unremember.store.database import Database, Parameters, array, column, each
from unremember.store.gates import BY_ID, carrying

_CHILDREN = "LATERAL (SELECT id FROM lineage WHERE source = walked.id OFFSET 0) next"
_PARENTS = "LATERAL (SELECT source AS id FROM lineage WHERE id = walked.id OFFSET 0) next"
_ROW = "(SELECT * FROM memories WHERE id = walked.id OFFSET 0)"


class Reached(NamedTuple):
    id: str
    scope: str
    strategy: str
    phase: str
    type: str
    slot: str | None


def _walk(step: str, condition: str = "true") -> str:
    return f"""WITH RECURSIVE walked(id) AS (
        SELECT unnest(%(ids)s::text[]) COLLATE "C"
        UNION SELECT next.id::text FROM walked, {step} WHERE {condition})"""


def selection(selector: Selector) -> tuple[str, dict[str, Any]]:
    """A FROM item and WHERE clause for the memories `m` that a selector names."""
    parameters = {"ids": array(set(selector.ids)), "any": array(selector.any_of), "marks": array(selector.marks)}
    if selector.ids or selector.any_of:
        return f"{BY_ID if selector.ids else carrying('any')} WHERE m.marks @> %(marks)s::text[]", parameters
    return "(SELECT * FROM memories WHERE marks @> %(marks)s::text[] OFFSET 0) m WHERE true", parameters


def selected(db: Database, tenant: str, selector: Selector) -> list[str]:
    rows, parameters = selection(selector)
    return column(db, f"SELECT m.id FROM {rows} AND m.tenant = %(tenant)s", parameters | {"tenant": tenant})


def closure(db: Database, tenant: str, ids: Iterable[str]) -> list[Reached]:
    """These memories and all that was derived from them, as far as anything of them is still stored."""
    rows = f"({_walk(_CHILDREN)} SELECT m.* FROM walked, LATERAL {_ROW} m) m"
    return reached(db, rows, {"ids": array(ids), "tenant": tenant})


def reached(db: Database, rows: str, parameters: Parameters, limit: int | None = None) -> list[Reached]:
    """What hiding needs to know of a tenant's memories in a FROM item `m`."""
    columns = ", ".join(f"m.{name}" for name in Reached._fields)
    query = f"SELECT {columns} FROM {rows} WHERE m.tenant = %(tenant)s LIMIT %(limit)s::bigint"
    return list(map(Reached._make, db.execute(query, {**parameters, "limit": limit}).fetchall()))


def family(db: Database, ids: Iterable[str], *, upwards: bool = False, limit: int | None = None) -> list[str]:
    """These ids and their descendants, or their sources, nearest first."""
    query = f"{_walk(_PARENTS if upwards else _CHILDREN)} SELECT id FROM walked LIMIT %(limit)s::bigint"
    return column(db, query, {"ids": array(ids), "limit": limit})


def edges_from(db: Database, ids: Iterable[str]) -> list[tuple[str, str]]:
    """(source, derived) for each memory that was derived directly from one of these."""
    query = f"SELECT e.source, e.id FROM {each('lineage', 'source', 'ids', 'e')}"
    return [(source, id) for source, id in db.execute(query, {"ids": array(ids)}).fetchall()]


def with_purged_sources(db: Database, ids: Iterable[str]) -> list[str]:
    """Among these purged memories and their purged ancestors, those that still have edges to their own sources."""
    purged = "(SELECT true FROM memories WHERE id = next.id) IS NULL"
    has_edges = "(SELECT true FROM lineage WHERE id = walked.id LIMIT 1)"
    return column(db, f"{_walk(_PARENTS, purged)} SELECT id FROM walked WHERE {has_edges}", {"ids": array(ids)})
