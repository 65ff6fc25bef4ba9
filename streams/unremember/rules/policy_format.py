"""The settings of a policy file. The published JSON Schema is generated from these models."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema

from unremember.rules import policy_values as values

RETENTIONS = ("retention_days", "retention_hours", "retention_seconds", "retention")
MINIMUMS = ("keep_at_least", "keep_at_least_days")

# An empty list could mean "all" or "none", so it is an error where it selects memories.
_Names = Annotated[list[values.LabelOrAny], Field(min_length=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class PolicyEntry(_Section):
    """One policy. Of those that match a memory, the shortest retention wins, then the strictest strategy."""

    model_config = ConfigDict(json_schema_extra={"oneOf": [{"required": [name]} for name in RETENTIONS]})

    id: values.Label
    """A unique name, which stands in clear in the audit trail."""
    description: values.Text | None = None
    """What the policy is for."""
    legal_basis: values.Text | None = None
    """Why the data may be kept. It is copied to each memory for which this policy wins."""

    memory_types: list[values.MemoryType] = []
    """The types that match. Left out: all of them, or with applies_to_pii only what holds personal data."""
    applies_to_pii: bool = False
    """Also match any type that holds personal data. Left out: true if the id contains "pii"."""
    applies_to_agents: _Names = [values.ANY]
    """The agents that match. "*" is any agent, or none."""
    purposes: _Names = [values.ANY]
    """The purposes that match."""
    pii_categories: Annotated[list[values.Category], Field(min_length=1)] = []
    """Match only memories in which the scanner found one of these."""

    retention_days: values.Days = 0
    """How long a memory is served, in days. Fractions are allowed."""
    retention_hours: values.Hours = 0
    """The retention in hours."""
    retention_seconds: values.Seconds = 0
    """The retention in seconds."""
    retention: values.Duration = 0
    """The retention with a unit: "30s", "24 hours", "1 year" or "P90D"."""
    purge_strategy: values.Strategy = "soft_delete"
    """What a purge leaves behind. Left out: soft_delete."""
    archive_days: values.Days = 0
    """How long archive_then_delete keeps its copy. Left out: the retention again."""
    keep_at_least: values.DurationOrDays = 0
    """A legal minimum, with a unit or in days. Until then, deletion hides the memory and keeps it."""
    keep_at_least_days: values.Days = 0
    """The legal minimum in days."""
    review_days: values.Days = 0
    """How often a shared memory is due for review."""

    refuse_pii: list[values.Category] = []
    """Refuse a write that holds one of these."""
    redact_pii: list[values.Category] = []
    """Take these out of the text before it is embedded and stored."""
    allow_secrets: bool = False
    """Store passwords, keys and tokens, which are otherwise refused."""


class PatternEntry(_Section):
    """Something of your own for the scanner to find. It counts as personal data."""

    category: values.NewCategory
    """The name by which policies refer to it, such as EMPLOYEE_ID."""
    regex: values.Regex
    """A regular expression for Python's regex module. Put it in single quotes."""


class PolicyFile(_Section):
    """How long Unremember keeps memories, and what it refuses to keep."""

    model_config = ConfigDict(title="Unremember retention policies")

    policies: Annotated[list[PolicyEntry], Field(max_length=1000)]
    """The policies. A memory that matches none is kept for 30 days, and a transcript for 24 hours."""
    patterns: Annotated[list[PatternEntry], Field(max_length=100)] = []
    """Your own categories of personal data."""
    receipt_days: values.Days = 0
    """How long receipts are kept. Left out: 90."""
    backup_days: values.Days = 0
    """How long backups are kept. Left out: 30."""


class _ForEditors(GenerateJsonSchema):
    def default_schema(self, schema: Any) -> dict[str, Any]:
        # The models' defaults stand for "left out", and are not values that an editor should offer.
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> dict[str, Any]:
    return {"$schema": _ForEditors.schema_dialect, **PolicyFile.model_json_schema(schema_generator=_ForEditors)}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
