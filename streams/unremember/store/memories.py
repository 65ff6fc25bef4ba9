"""Reads memories, with their status."""

from collections.abc import Iterable, Sequence
from typing import Any

from unremember.events.facts import Body, State
from unremember.events.views import Stored
from unremember.store import gates
from unremember.store.database import Database, Parameters, array, column, decoder, each, load
from unremember.store.gates import BODY, BY_ID, STATUS, Sight, carrying

_TEXT = """b.tenant, b.id, b.revision, b.at, b.content, b.content_is_json, b.metadata, b.subject, b.about, b.key,
           b.source, b.thread, 0 AS dimensions, '' AS vectors"""


def select(db: Database, rows: str, condition: str, parameters: Parameters, tail: str = "") -> list[Stored]:
    """The memories `m` of a FROM item that meet a condition. Needs the parameters of `gates.STATUS`."""
    state, body = decoder(State), decoder(Body)
    found = db.execute(
        f"""SELECT to_json(m)::text, {STATUS},
                   (SELECT to_json(t)::text FROM (SELECT {_TEXT}) t WHERE b.id IS NOT NULL)
            FROM {rows} {BODY} WHERE m.tenant = %(tenant)s AND {condition} {tail}""",
        parameters,
    )
    return [Stored(state(row[0]), row[1], row[2] and body(row[2])) for row in found.fetchall()]


def present(tenant: str, now: int, **others: Any) -> dict[str, Any]:
    return {"tenant": tenant, "now": now, "at": now, **others}


def by_id(db: Database, tenant: str, ids: Iterable[str], now: int) -> dict[str, Stored]:
    """Whatever their status. The caller decides who may see them."""
    if not (ids := set(ids)):
        return {}
    return {each.state.id: each for each in select(db, BY_ID, "true", present(tenant, now, ids=array(ids)))}


def by_mark(db: Database, tenant: str, marks: Iterable[str], now: int) -> list[Stored]:
    """Whatever their status, oldest first. The caller decides who may see them."""
    return select(db, carrying("any"), "true", present(tenant, now, any=array(marks)), "ORDER BY m.seq")


def visible(db: Database, sight: Sight, ids: Sequence[str]) -> list[Stored]:
    """Those of `ids` that pass the gates, in the same order."""
    condition, parameters = sight.gate()
    found = {each.state.id: each for each in select(db, BY_ID, condition, parameters | {"ids": array(ids)})}
    return [found[id] for id in dict.fromkeys(ids) if id in found]


def usable(db: Database, sight: Sight, ids: Sequence[str]) -> list[str]:
    """The same, without reading the memories. For a sight that reads no bodies."""
    condition, parameters = sight.gate()
    found = set(column(db, f"SELECT m.id FROM {BY_ID} WHERE {condition}", parameters | {"ids": array(ids)}))
    return [id for id in dict.fromkeys(ids) if id in found]


def visible_by_mark(db: Database, sight: Sight, marks: Iterable[str]) -> list[Stored]:
    condition, parameters = sight.gate()
    return select(db, carrying("any"), condition, parameters | {"any": array(marks)}, "ORDER BY m.seq")


def page(db: Database, sight: Sight, after: int | None, limit: int, *, newest_first: bool = False) -> list[Stored]:
    """One page of one scope, or of the whole tenant, in order of arrival."""
    condition, parameters = sight.gate()
    if sight.marks:
        within = "marks @> %(marks)s::text[]"
    else:
        within = "tenant = %(tenant)s" if sight.scopes is None else "scope = (%(scopes)s::text[])[1]"
    return walk(db, within, condition, parameters, after, limit, newest_first=newest_first)


def walk(
    db: Database,
    within: str,
    condition: str,
    parameters: Parameters,
    after: int | None,
    limit: int,
    *,
    newest_first: bool = False,
) -> list[Stored]:
    sign, order, start = ("<", "DESC", 2**62) if newest_first else (">", "", -1)
    rows = f"(SELECT * FROM memories WHERE {within} AND seq {sign} %(after)s ORDER BY seq {order} OFFSET 0) m"
    bounds = {"after": start if after is None else after, "limit": limit}
    return select(db, rows, condition, {**parameters, **bounds}, f"ORDER BY m.seq {order} LIMIT %(limit)s")


def states(db: Database, rows: str, condition: str, parameters: Parameters) -> list[State]:
    return load(db, State, f"SELECT m.* FROM {rows} WHERE m.tenant = %(tenant)s AND {condition}", parameters)


def living(db: Database, tenant: str, now: int, rows: str, **parameters: Any) -> list[State]:
    """The states of a FROM item that are neither expired nor revoked."""
    return states(db, rows, f"{STATUS} NOT IN ('revoked', 'purged')", present(tenant, now, **parameters))


def in_slots(db: Database, tenant: str, slots: Sequence[str], now: int) -> list[State]:
    """The living values of these keys."""
    return living(db, tenant, now, carrying("slots"), slots=array(set(slots))) if slots else []


def living_by_id(db: Database, tenant: str, ids: Iterable[str], now: int) -> dict[str, State]:
    return {state.id: state for state in living(db, tenant, now, BY_ID, ids=array(set(ids)))}


def revisions(db: Database, wanted: Iterable[State], *, hidden_too: bool = False) -> dict[str, list[Body]]:
    """Each memory's bodies, oldest first, without vectors."""
    first = {state.id: state.stored_from if hidden_too else state.wanted_from for state in wanted}
    found: dict[str, list[Body]] = {id: [] for id in first}
    query = f"SELECT {_TEXT} FROM {each('bodies', 'id', 'ids', 'b')} ORDER BY b.revision"
    for body in load(db, Body, query, {"ids": array(first)}):
        if body.revision >= first[body.id]:
            found[body.id].append(body)
    return found


def twins(db: Database, tenant: str, proposed: Sequence[State], now: int) -> dict[str, State]:
    """By fingerprint, the live facts that these would repeat."""
    parameters = present(
        tenant,
        now,
        echoes=array({state.echo for state in proposed}),
        fingerprints=array(state.fingerprint for state in proposed),
    )
    condition = f"m.fingerprint = ANY(%(fingerprints)s::text[]) AND {STATUS} IN ('active', 'conflicted')"
    found = states(db, each("memories", "echo", "echoes", "m"), condition, parameters)
    return {state.fingerprint: state for state in sorted(found, key=lambda state: -state.seq)}


def encumbered(db: Database, ids: Iterable[str], now: int) -> set[str]:
    """Those whose present revision leaves something behind: a descendant, or a body that must be kept."""
    child = "(SELECT true FROM lineage WHERE source = m.id LIMIT 1)"
    query = f"SELECT m.id FROM {BY_ID} WHERE {gates.KEPT} OR {child}"
    return set(column(db, query, {"ids": array(ids), "now": now}))
