"""The closed sets of words that describe a memory."""

from collections.abc import Iterable
from typing import Literal

Type = Literal["episodic", "semantic", "shared_state", "provenance_log", "transcript", "checkpoint"]
Origin = Literal["user_statement", "system_record", "agent_inference", "tool_output", "untrusted_document"]
Derivation = Literal["summarized", "copied", "referenced", "merged", "extracted"]
Status = Literal["active", "superseded", "conflicted", "stale", "restricted", "revoked", "purged"]
Stage = Literal["hidden", "removed", "scrubbed", "complete"]
Role = Literal["agent", "person", "maintainer", "officer", "auditor", "admin"]
TurnStage = Literal["captured", "extracting", "extracted", "expired"]
RequestKind = Literal["forget", "delete", "erase", "offboard"]

READERS: tuple[Role, ...] = ("agent", "person", "maintainer")
WRITERS: tuple[Role, ...] = ("agent", "maintainer")
OWNERS: tuple[Role, ...] = (*READERS, "officer")
STEWARDS: tuple[Role, ...] = ("maintainer", "officer")
OFFICER: tuple[Role, ...] = ("officer",)
OVERSEERS: tuple[Role, ...] = ("officer", "auditor")
EVERYONE: tuple[Role, ...] = (*OWNERS, "auditor")

RECALLED_TYPES: tuple[Type, ...] = ("episodic", "semantic", "shared_state", "provenance_log")
DEFAULT_PURPOSE = "general"

RANK: dict[Origin, int] = {
    "user_statement": 3,
    "system_record": 3,
    "agent_inference": 2,
    "tool_output": 1,
    "untrusted_document": 0,
}


def least_trusted(origins: Iterable[Origin]) -> Origin:
    """The lowest origin; among equals, the first."""
    return min(origins, key=RANK.__getitem__)
