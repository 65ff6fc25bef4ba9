"""Rows that a store wrote: an export of Unremember's, mem0's `get_all`, or the items of a LangGraph store."""

from datetime import datetime, timedelta
from typing import Any

from unremember.client.importing.cells import from_json
from unremember.client.importing.columns import EXPORTED, FIELDS
from unremember.client.importing.dates import moment_of
from unremember.client.namespaces import item_key
from unremember.model.fields import Request
from unremember.model.importing import Kind

_MEM0_OWN = ("hash", "score", "structured_attributes")


def is_export(row: dict[str, Any]) -> bool:
    return row.get("authority") == "context_only" and "id" in row


def is_mem0(row: dict[str, Any]) -> bool:
    return "memory" in row and "id" in row and "hash" in row


def is_langgraph(row: dict[str, Any]) -> bool:
    return {"namespace", "key", "value"} <= row.keys()


def of_export(row: dict[str, Any]) -> dict[str, Any]:
    """What the gate derives, such as policies and categories, is left for the gate to derive again."""
    fields = {name: value for name, value in row.items() if name in FIELDS or name not in EXPORTED}
    fields["replace"] = row.get("replaceable", False)
    if row.get("renewed_at"):
        fields["recorded_at"] = row["renewed_at"]
    return fields


def outdated_at(row: dict[str, Any], now: datetime) -> datetime | None:
    """When an exported memory ceased to hold.

    What outdated it may be missing from the file, or be refused, and the old value must not come back for that.
    """
    if row.get("status") not in ("superseded", "stale"):
        return None
    ended = min(moment_of(row.get("superseded_at") or now, None), now)
    return max(ended, moment_of(row.get("valid_from") or now, None) + timedelta(microseconds=1))


def of_mem0(row: dict[str, Any]) -> dict[str, Any]:
    fields = {name: value for name, value in row.items() if name not in _MEM0_OWN}
    if isinstance(fields.get("agent_id"), str) and not _fits(Kind, agent=fields["agent_id"]):
        fields["mem0_agent_id"] = fields.pop("agent_id")  # Free text there, whereas a label stands in the audit trail.
    return fields


def of_langgraph(row: dict[str, Any], subject_part: int | None) -> dict[str, Any]:
    """The memory that `UnrememberStore.put` would have made of the item."""
    namespace = row["namespace"]
    if isinstance(namespace, str):
        namespace = from_json(namespace) if namespace.startswith("[") else namespace.split(".")
    if not isinstance(namespace, list) or not all(isinstance(part, str) for part in (*namespace, row["key"])):
        raise ValueError("namespace and key: must be text")
    fields = {name: value for name, value in row.items() if name not in ("namespace", "value", "score", "updated_at")}
    if not all(part and "." not in part for part in namespace):
        raise ValueError("namespace: a part is empty or holds a dot, which LangGraph does not allow")
    fields |= {"content": from_json(row["value"]), "key": item_key(namespace, row["key"]), "replace": True}
    if subject_part is not None and -len(namespace) <= subject_part < len(namespace):
        fields["subject"] = namespace[subject_part]
    return fields


def _fits(model: type[Request], **fields: Any) -> bool:
    try:
        return bool(model.checked(fields))
    except ValueError:
        return False
