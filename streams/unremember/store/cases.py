"""Groups a tenant's memories by all that a policy can know of them, so that a change is judged once for each group."""

from typing import Any, NamedTuple

import msgspec

from unremember.events.facts import State
from unremember.model.clock import FOREVER
from unremember.store import lineage, memories
from unremember.store.database import Database, load, value
from unremember.store.gates import BY_ID, REVOKED

_STRETCH = """(SELECT * FROM memories
    WHERE tenant = %(tenant)s AND seq >= %(first)s AND seq < %(below)s AND policy_version < %(version)s OFFSET 0) m"""
_LIVING = f"m.phase = 'live' AND m.expires_at > %(now)s AND NOT {REVOKED}"
_MEMBER = """m.agent IS NOT DISTINCT FROM %(agent)s::text AND m.type = %(type)s AND m.purpose = %(purpose)s
    AND m.has_people = %(has_people)s AND m.pii_categories = %(pii_categories)s::text[]"""
_KEPT_LONGER = "(%(minimum)s::bigint > 0 AND m.keep_until < m.recorded_at + %(minimum)s)"
_CHANGES = f"""(%(since)s::bigint IS NULL OR m.clock_start > %(since)s)
    AND ({_KEPT_LONGER} OR %(retention)s::bigint IS NOT NULL AND {_LIVING}
         AND (m.policy_ids = '{{}}' OR m.clock_start + %(retention)s < m.expires_at))"""
_CAN_WAIT = f"""(m.seq >= %(wait_from)s AND m.policy_ids <> '{{}}' AND NOT {_KEPT_LONGER}
    AND m.clock_start + %(retention)s > %(horizon)s)"""


class Stretch(NamedTuple):
    """A tenant's memories from one number to below another, whose terms are from before a version."""

    tenant: str
    first: int = 0
    below: int = FOREVER
    version: int = FOREVER


class Group(msgspec.Struct):
    agent: str | None
    type: str
    purpose: str
    has_people: bool
    pii_categories: list[str]
    ids: str  # An array literal. With it, the stretch is scanned once however many groups there are.
    oldest: int
    longest: int
    unmatched: bool
    large: bool  # Scanning the stretch again is quicker than looking up so many ids, and few groups can be so large.


class Change(NamedTuple):
    """New terms for the members of a group whose clock began after `since`."""

    retention: int | None
    minimum: int
    since: int | None
    # From this number on, a memory can wait if it only loses time, and still ends after the horizon.
    wait_from: int
    horizon: int


def end_of_page(db: Database, stretch: Stretch, size: int) -> int:
    """The number below which the stretch has at most this many memories."""
    query = """SELECT seq FROM memories WHERE tenant = %(tenant)s AND seq >= %(first)s AND seq < %(below)s
               ORDER BY seq OFFSET %(size)s LIMIT 1"""
    return value(db, query, {**stretch._asdict(), "size": size}) or stretch.below


def present(db: Database, stretch: Stretch) -> list[Group]:
    query = f"""SELECT agent, type, purpose, has_people, pii_categories, array_agg(id)::text AS ids,
                       min(clock_start) AS oldest, max(expires_at - clock_start) AS longest,
                       bool_or(policy_ids = '{{}}') AS unmatched, count(*) * 8 > sum(count(*)) OVER () AS large
                FROM {_STRETCH} GROUP BY 1, 2, 3, 4, 5"""
    return load(db, Group, query, stretch._asdict())


def older(db: Database, stretch: Stretch, group: Group, start: int, now: int) -> list[lineage.Reached]:
    """Its living members whose clock began by `start`."""
    if group.oldest > start:
        return []
    rows, parameters = _members(stretch, group)
    ended = f"(SELECT m.* FROM {rows} WHERE {_MEMBER} AND m.clock_start <= %(start)s AND {_LIVING}) m"
    return lineage.reached(db, ended, parameters | {"start": start, "now": now})


def affected(db: Database, stretch: Stretch, group: Group, change: Change, now: int) -> tuple[list[State], int]:
    """Its members that would change and cannot wait, and how many can."""
    retention = change.retention
    if not change.minimum and (retention is None or (group.longest <= retention and not group.unmatched)):
        return [], 0
    rows, parameters = _members(stretch, group)
    parameters |= {**change._asdict(), "now": now}
    changing = f"{_MEMBER} AND {_CHANGES} AND {_CAN_WAIT}"
    found = memories.states(db, rows, f"{changing} IS NOT TRUE", parameters)
    if change.wait_from >= stretch.below:
        return found, 0
    return found, value(db, f"SELECT count(*) FROM {rows} WHERE {changing}", parameters)


def _members(stretch: Stretch, group: Group) -> tuple[str, dict[str, Any]]:
    """A FROM item that holds them all, and its parameters."""
    return _STRETCH if group.large else BY_ID, msgspec.structs.asdict(group) | stretch._asdict()
