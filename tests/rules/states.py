"""Contracts of memories, for tests of the pure rules."""

from unremember.events.facts import State
from unremember.model.clock import FOREVER

ORIGINS = ("user_statement", "system_record", "agent_inference", "tool_output", "untrusted_document")
#: Written out again, so that a change to the product's own table is noticed.
TRUST = dict(zip(ORIGINS, (3, 3, 2, 1, 0), strict=True))

_UNSET = ("slot", "episode", "agent", "pipeline", "stated_at", "derivation", "valid_to", "own_limit")
_MARKS = ("scope", "checksum", "fingerprint", "echo", "author", "owner")
_LISTS = ("marks", "echoes", "derived_from", "pii_categories")


def state(id, **fields):
    plain = dict.fromkeys(_UNSET) | dict.fromkeys(_MARKS, id) | {name: [] for name in _LISTS}
    plain |= {"type": "semantic", "origin": "agent_inference", "purpose": "general", "strategy": "soft_delete"}
    plain |= {"seq": 0, "recorded_at": 0, "valid_from": 0, "clock_start": 0, "expires_at": FOREVER}
    plain |= {"replaceable": False, "has_people": False, "dated": True}
    return State(tenant="t", id=id, **plain | fields)
