"""Reads from the audit trail what has happened to a tenant's memories since a cursor."""

from dataclasses import dataclass, field
from typing import get_args

from unremember.model import limits
from unremember.model.vocabulary import RequestKind
from unremember.store.database import Database, column

_OUTDATING = ("correct", "replace", "supersede", "conflict", "resolve", "stale", "redate", "renew")
_SWEEPING = ("restrict", "release")  # They name no ids.
_ADDING = ("remember", "release")
_REQUESTS = get_args(RequestKind)
_ENTRIES = 5000
_WEIGHT = 20  # A new or changed memory is read whole, so it fills as much of a page as this many revoked ids.

_PAGE = f"""SELECT seq, action, ids, filled FROM (
               SELECT seq, action, ids, weight, sum(weight) OVER (ORDER BY seq) AS filled FROM (
                   SELECT seq, action, CASE WHEN memory_id IS NULL THEN memory_ids ELSE ARRAY[memory_id::text] END ids,
                          CASE WHEN memory_id IS NULL THEN cardinality(memory_ids) ELSE {_WEIGHT} END AS weight
                   FROM audit WHERE tenant = %(tenant)s AND seq > %(after)s AND seq <= %(last)s
                                AND reason IS NULL AND action = ANY(%(actions)s::text[])) entries) weighed
           WHERE filled - weight < %(room)s ORDER BY seq"""


@dataclass
class Happened:
    cursor: int
    more: bool = False
    reset: bool = False
    requested: bool = False  # Someone asked to forget, even if nothing matched.
    added: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    revoked: list[str] = field(default_factory=list)


def since(db: Database, tenant: str, after: int | None, *, with_added: bool) -> Happened:
    """A bounded page. With no cursor it is empty, and gives the present one."""
    head = column(db, "SELECT coalesce(max(seq), 0) FROM audit WHERE tenant = %(tenant)s", {"tenant": tenant})[0]
    if after is None or after >= head:
        # A cursor from the future was given out before a restore, so nothing that its holder knows can be trusted.
        return Happened(head, reset=after is not None and after > head)
    found = Happened(min(head, after + _ENTRIES))
    actions = ["hide", *_OUTDATING, "restrict", *_REQUESTS, *(_ADDING if with_added else ())]
    bounds = {"tenant": tenant, "after": after, "last": found.cursor, "actions": actions, "room": limits.IDS}
    for seq, action, ids, filled in db.execute(_PAGE, bounds).fetchall():
        if action in _SWEEPING:
            found.reset = True
        elif action in _REQUESTS:
            found.requested = True
        else:
            {"hide": found.revoked, "remember": found.added}.get(action, found.outdated).extend(ids)
        if filled >= limits.IDS:
            found.cursor = seq
    found.more = found.cursor < head
    return found
