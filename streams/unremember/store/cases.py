"""Groups a tenant's memories by all that a policy can know of them, so that a change is judged once for each group."""

from typing import Any

import msgspec

from unremember.events.facts import State
from unremember.store import lineage, memories
from unremember.store.database import Database, load
from unremember.store.gates import BY_ID, OF_TENANT, REVOKED

_LIVING = f"m.phase = 'live' AND m.expires_at > %(now)s AND NOT {REVOKED}"
_MEMBER = """m.agent IS NOT DISTINCT FROM %(agent)s::text AND m.type = %(type)s AND m.purpose = %(purpose)s
    AND m.has_people = %(has_people)s AND m.pii_categories = %(pii_categories)s::text[]"""


class Group(msgspec.Struct):
    agent: str | None
    type: str
    purpose: str
    has_people: bool
    pii_categories: list[str]
    ids: str  # An array literal. With it, the tenant is scanned once however many groups there are.
    oldest: int
    longest: int
    unmatched: bool
    large: bool  # Scanning the tenant again is quicker than looking up so many ids, and few groups can be so large.


def present(db: Database, tenant: str) -> list[Group]:
    query = f"""SELECT agent, type, purpose, has_people, pii_categories, array_agg(id)::text AS ids,
                       min(clock_start) AS oldest, max(expires_at - clock_start) AS longest,
                       bool_or(policy_ids = '{{}}') AS unmatched, count(*) * 8 > sum(count(*)) OVER () AS large
                FROM {OF_TENANT} GROUP BY 1, 2, 3, 4, 5"""
    return load(db, Group, query, {"tenant": tenant})


def older(db: Database, tenant: str, group: Group, start: int, now: int) -> list[lineage.Reached]:
    """Its living members whose clock began by `start`."""
    if group.oldest > start:
        return []
    members = f"{OF_TENANT if group.large else BY_ID} WHERE {_MEMBER}"
    rows = f"(SELECT m.* FROM {members} AND m.clock_start <= %(start)s AND {_LIVING}) m"
    return lineage.reached(db, rows, {**msgspec.structs.asdict(group), "tenant": tenant, "start": start, "now": now})


def affected(
    db: Database, tenant: str, group: Group, retention: int | None, minimum: int, since: int | None, now: int
) -> list[State]:
    """Its members that this retention or legal minimum would change, of those whose clock began after `since`."""
    if not minimum and (retention is None or (group.longest <= retention and not group.unmatched)):
        return []
    condition = f"""(%(since)s::bigint IS NULL OR m.clock_start > %(since)s)
        AND (%(minimum)s::bigint > 0 AND m.keep_until < m.recorded_at + %(minimum)s
             OR %(retention)s::bigint IS NOT NULL AND {_LIVING}
                AND (m.policy_ids = '{{}}' OR m.clock_start + %(retention)s < m.expires_at))"""
    terms: dict[str, Any] = {"retention": retention, "minimum": minimum, "since": since}
    return memories.states(db, BY_ID, condition, {"tenant": tenant, "ids": group.ids, "now": now, **terms})
