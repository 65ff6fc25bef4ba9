"""Turns the text of a policy file into policies, or into one error with a line and a suggestion."""

from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from unremember.model.categories import CATEGORIES
from unremember.rules.policy import DEFAULT_BACKUP_LIFETIME, DEFAULT_RECEIPT_LIFETIME, SECRET, TYPES, Policies, Policy
from unremember.rules.policy_format import MINIMUMS, RETENTIONS, PatternEntry, PolicyEntry, PolicyFile
from unremember.rules.policy_values import ANY, suggestion
from unremember.rules.policy_yaml import Document, mistake, quoted

_SECTIONS: dict[str | int, type[BaseModel]] = {"policies": PolicyEntry, "patterns": PatternEntry}
_COMPLAINTS = {
    "missing": "is missing. Add it.",
    "list_type": 'must be a list. Write it in [brackets], or start each item on its own line with "- ".',
    "model_type": 'must list groups of settings. Start each group with "- ", and write each setting as name: value.',
    "string_type": "needs text here. Write it in quotes.",
    "bool_type": "must be true or false. Write one of the two.",
    "bool_parsing": "must be true or false. Write one of the two.",
    "too_short": "is empty, so the policy would match nothing. Add a name, or leave the setting out to match all.",
    "too_long": "has more than {max_length} entries. Join some of them.",
    "value_error": "{error}",
}


def parse_policies(text: str) -> Policies:
    """Read a whole file or none of it. The message of a ValueError starts with "line N: "."""
    document = Document(text)
    if not isinstance(document.data, dict):
        found = "the file is empty" if document.data is None else "this is not a policy file"
        raise mistake(document.line(()), f'{found}. Start it with "policies:", and list the policies under that.')
    try:
        file = PolicyFile.model_validate(document.data, context={*CATEGORIES, *_own_categories(document.data)})
    except ValidationError as error:
        # A misspelt name is the cause of a missing one, so it is told first.
        first = min(error.errors(), key=lambda each: (each["type"] == "missing", document.line(each["loc"])))
        raise mistake(document.line(first["loc"]), _explain(first)) from None

    lines: dict[str, int] = {}
    for at, entry in enumerate(file.policies):
        if entry.id in lines:
            message = f'the id "{entry.id}" is already used on line {lines[entry.id]}. Give each policy its own.'
            raise mistake(document.line(("policies", at, "id")), message)
        lines[entry.id] = document.line(("policies", at, "id"))
        if contradiction := _contradiction(entry):
            raise mistake(document.line(("policies", at, contradiction[0])), contradiction[1])
    return Policies(
        map(_policy, file.policies),
        [(pattern.category, pattern.regex) for pattern in file.patterns],
        file.receipt_days or DEFAULT_RECEIPT_LIFETIME,
        file.backup_days or DEFAULT_BACKUP_LIFETIME,
    )


def starter_text() -> str:
    """The commented policy file with which a new stack starts."""
    return files("unremember.rules").joinpath("starter_policies.yaml").read_text(encoding="utf-8")


def _own_categories(data: dict[str, Any]) -> list[str]:
    patterns = data.get("patterns")
    entries = patterns if isinstance(patterns, list) else []
    return [str(entry["category"]).upper() for entry in entries if isinstance(entry, dict) and "category" in entry]


def _explain(error: ErrorDetails) -> str:
    place = error["loc"]
    name = next((part for part in reversed(place) if isinstance(part, str)), "policies")
    if error["type"] != "extra_forbidden":
        complaint = _COMPLAINTS.get(error["type"], "cannot be read. Write it as plain text.")
        return f"{quoted(name)} {complaint.format(**error.get('ctx', {}))}"
    section = _SECTIONS[place[0]] if len(place) > 1 else PolicyFile
    if section is PolicyFile and name in PolicyEntry.model_fields:
        return f'"{name}" belongs to a policy. Indent it under one, in the list of "policies".'
    if section is not PolicyFile and name in PolicyFile.model_fields:
        return f'"{name}" belongs to the whole file. Move it to the start of its line.'
    return f"unknown setting {quoted(name)}. {suggestion(name, section.model_fields)}"


def _contradiction(entry: PolicyEntry) -> tuple[str, str] | None:
    """The setting at fault and a message, if settings that are each valid make no sense together."""
    given = entry.model_fields_set
    for alternatives in (RETENTIONS, MINIMUMS):
        both = [name for name in alternatives if name in given]
        if len(both) > 1:
            return both[1], f'"{both[0]}" and "{both[1]}" set the same thing. Keep one.'
    if given.isdisjoint(RETENTIONS):
        return "id", f'the policy "{entry.id}" has no retention. Add one, such as retention_days: 90.'
    if not _types(entry) and not _applies_to_pii(entry):
        return "memory_types", '"memory_types" is empty, so nothing would match. Add a type, or applies_to_pii: true.'
    if entry.archive_days and entry.purge_strategy != "archive_then_delete":
        return "archive_days", '"archive_days" would do nothing. Remove it, or set purge_strategy: archive_then_delete.'
    if twice := set(entry.refuse_pii) & set(entry.redact_pii):
        return "redact_pii", f"{min(twice)} is both refused and redacted. Keep it in one list."
    if entry.allow_secrets and SECRET in entry.refuse_pii + entry.redact_pii:
        return "allow_secrets", "secrets are allowed here, and also refused or redacted. Keep one of the two."
    return None


def _applies_to_pii(entry: PolicyEntry) -> bool:
    return entry.applies_to_pii if "applies_to_pii" in entry.model_fields_set else "pii" in entry.id.lower()


def _types(entry: PolicyEntry) -> frozenset[str]:
    if "memory_types" not in entry.model_fields_set:
        return frozenset(() if _applies_to_pii(entry) else TYPES)
    return frozenset(TYPES if ANY in entry.memory_types else entry.memory_types)


def _policy(entry: PolicyEntry) -> Policy:
    retention = entry.retention or entry.retention_days or entry.retention_hours or entry.retention_seconds
    return Policy(
        id=entry.id,
        description=entry.description or "",
        types=_types(entry),
        applies_to_pii=_applies_to_pii(entry),
        agents=None if ANY in entry.applies_to_agents else frozenset(entry.applies_to_agents),
        purposes=None if ANY in entry.purposes else frozenset(entry.purposes),
        categories=frozenset(entry.pii_categories) or None,
        retention=retention,
        strategy=entry.purge_strategy,
        legal_basis=entry.legal_basis or None,
        archive_for=(entry.archive_days or retention) if entry.purge_strategy == "archive_then_delete" else 0,
        keep_at_least=entry.keep_at_least or entry.keep_at_least_days,
        review_every=entry.review_days or None,
        refuse=frozenset(entry.refuse_pii),
        redact=frozenset(entry.redact_pii),
        allow_secrets=entry.allow_secrets,
    )
