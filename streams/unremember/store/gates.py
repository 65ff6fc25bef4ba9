"""The gates: the one piece of SQL that says what state a memory is in, and which memories a read may see.

Each fragment speaks of a row `m` of `memories`, and takes `tenant`, `now` and `at`: deadlines are judged at `now`,
and validity at `at`, which differs only when a read asks for history.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from unremember.model.where import Condition, conditions
from unremember.store.database import array, each

REVOKED = "(SELECT true FROM revoked r WHERE r.id = m.id LIMIT 1) IS NOT NULL"

STATUS = f"""CASE
    WHEN m.phase <> 'live' THEN 'purged'
    WHEN m.expires_at <= %(now)s OR {REVOKED} THEN 'revoked'
    WHEN m.has_people
         AND m.marks && ARRAY(SELECT marks[1] FROM holds WHERE tenant = %(tenant)s AND restricts) THEN 'restricted'
    WHEN m.superseded_at <= %(at)s THEN 'superseded'
    WHEN m.stale_at <= %(at)s THEN 'stale'
    WHEN m.conflicted_until > %(at)s THEN 'conflicted'
    ELSE 'active' END"""

VALID = "m.valid_from <= %(at)s AND (m.valid_to IS NULL OR m.valid_to > %(at)s)"
USABLE = ("active", "conflicted")

COVERED = "m.marks @> h.marks AND (h.ids = '{}' OR m.id = ANY(h.ids))"
KEPT = f"""(m.phase <> 'discarding' AND (m.keep_until > %(now)s
    OR (SELECT true FROM holds h WHERE h.tenant = m.tenant AND {COVERED} LIMIT 1) IS NOT NULL))"""

BODY = "LEFT JOIN LATERAL (SELECT * FROM bodies WHERE id = m.id AND revision = m.revision OFFSET 0) b ON true"
BY_ID = each("memories", "id", "ids", "m")
OF_TENANT = "(SELECT * FROM memories WHERE tenant = %(tenant)s OFFSET 0) m"


def carrying(marks: str) -> str:
    """A FROM item for the memories that carry any of the marks in a parameter."""
    return f"(SELECT * FROM memories WHERE marks && %({marks})s::text[] OFFSET 0) m"


@dataclass(frozen=True)
class Sight:
    """What one read may see. None for `scopes`, `purposes` or `types` means any."""

    tenant: str
    now: int
    scopes: tuple[str, ...] | None = None
    purposes: tuple[str, ...] | None = None
    types: tuple[str, ...] | None = None
    as_of: int | None = None
    statuses: tuple[str, ...] = USABLE
    marks: tuple[str, ...] = ()
    key_prefix: str | None = None
    where: dict[str, Any] = field(default_factory=dict)
    content_where: dict[str, Any] = field(default_factory=dict)

    def gate(self) -> tuple[str, dict[str, Any]]:
        """The condition that a row `m`, joined to its body `b`, must pass."""
        parameters: dict[str, Any] = {
            "tenant": self.tenant,
            "now": self.now,
            "at": self.now if self.as_of is None else self.as_of,
            "statuses": array(self.statuses),
        }
        tests = ["m.tenant = %(tenant)s", VALID, f"{STATUS} = ANY(%(statuses)s::text[])"]
        for name, column in (("scopes", "scope"), ("purposes", "purpose"), ("types", "type")):
            if (allowed := getattr(self, name)) is not None:
                tests.append(f"m.{column} = ANY(%({name})s::text[])")
                parameters[name] = list(allowed)
        if self.marks:
            tests.append("m.marks @> %(marks)s::text[]")
            parameters["marks"] = array(self.marks)
        if self.key_prefix is not None:
            tests.append("starts_with(b.key, %(key_prefix)s)")
            parameters["key_prefix"] = self.key_prefix
        for document, where in (("b.metadata::jsonb", self.where), (_CONTENT, self.content_where)):
            tests += [_test(document, condition, parameters) for condition in conditions(where)]
        return " AND ".join(tests), parameters

    @property
    def reads_bodies(self) -> bool:
        return bool(self.where or self.content_where or self.key_prefix)


_CONTENT = "(CASE WHEN b.content_is_json THEN b.content::jsonb END)"
_ORDER = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_TESTS = {
    "eq": "{value} = {operand}",
    "ne": "{value} IS DISTINCT FROM {operand}",
    "in": "{value} = ANY(ARRAY(SELECT jsonb_array_elements({operand})))",
    "nin": "({value} = ANY(ARRAY(SELECT jsonb_array_elements({operand})))) IS NOT TRUE",
    "contains": "{value} @> {operand}",
    "exists": "({value} IS NOT NULL) = {operand}::boolean",
}


def _test(document: str, condition: Condition, parameters: dict[str, Any]) -> str:
    name = f"where{len(parameters)}"
    parameters |= {name: json.dumps(condition.operand), f"{name}_key": condition.field}
    value = f"coalesce({document} -> %({name}_key)s::text, {document} #> string_to_array(%({name}_key)s::text, '.'))"
    operand = f"%({name})s::jsonb"
    if condition.operator in _TESTS:
        return _TESTS[condition.operator].format(value=value, operand=operand)
    # jsonb would order values of different types too, and texts by the database's locale.
    same_type, sign = f"jsonb_typeof({value}) = jsonb_typeof({operand})", _ORDER[condition.operator]
    if isinstance(condition.operand, str):
        return f"""{same_type} AND ({value} #>> '{{}}') COLLATE "C" {sign} ({operand} #>> '{{}}')"""
    return f"{same_type} AND {value} {sign} {operand}"
