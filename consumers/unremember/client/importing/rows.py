"""Turns a row of a file into a checked write."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from unremember.client.importing import cells, foreign
from unremember.client.importing.columns import IGNORE, METADATA, Columns
from unremember.client.importing.dates import Ambiguous, DateOrder
from unremember.model import limits
from unremember.model.requests import Item

_NO_SUBJECT = "the row names nobody. Give it a subject or user_id, or say that everyone may read it: --shared"
_NO_PART = "the item names nobody. Say which part of the namespace is the person, as in --subject-part 1, or --shared"


@dataclass(frozen=True)
class Options:
    """How to read a file. `subject` and `shared` speak only for the rows that name nobody."""

    subject: str | None = None
    shared: bool = False
    subject_part: int | None = None  # The index in a LangGraph namespace that is the subject.
    dates: DateOrder | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.subject is not None:
            Item.checked({"content": {}, "subject": self.subject, "shared": self.shared})


class NoSubject(ValueError):
    """Nothing says whose memory it is. Taking it for shared would show it to everyone."""


class Row(NamedTuple):
    item: Item  # Its idempotency key follows from what the row says, wherever it stands in whichever file.
    handle: str | None  # The id by which other rows of the file name it as their source.
    exported: bool
    extras: list[str]  # The columns that went to its metadata.


def row_of(data: Any, columns: Columns, options: Options, now: datetime) -> Row:
    """Raises ValueError with what is wrong."""
    if not isinstance(data, dict):
        raise ValueError("the row must be a JSON object with the fields of `remember`")
    if data.keys() == {"line", "row", "reason", "message", "data"} and isinstance(data["data"], dict):
        data = data["data"]  # From a rejects file that has been mended.
    exported, from_mem0, from_langgraph = foreign.is_export(data), foreign.is_mem0(data), foreign.is_langgraph(data)
    if exported:
        fields, extras = _fields(foreign.of_export(data), columns, options.dates)
        if ended := foreign.outdated_at(data, now):
            fields["valid_to"] = min(ended, fields.get("valid_to", ended))
    elif from_langgraph:
        fields, extras = _fields(foreign.of_langgraph(data, options.subject_part), columns, options.dates)
    else:
        fields, extras = _fields(foreign.of_mem0(data) if from_mem0 else data, columns, options.dates)
    if "content" not in fields:
        raise ValueError('the row has no content, text or memory. If it has another name: --column "Remark=content"')
    if "subject" not in fields and not fields.get("shared"):
        if exported and data.get("subject", "") is None and "shared" not in data:
            fields["shared"] = True
        elif options.subject is not None:
            fields["subject"] = options.subject
        elif options.shared and fields.get("shared") is None:
            fields["shared"] = True
        else:
            raise NoSubject(_NO_PART if from_langgraph else _NO_SUBJECT)
    handle = fields.pop("id", None)
    if handle is not None and not (isinstance(handle, str) and len(handle) <= limits.NAME_CHARS):
        raise ValueError(f"id: must be a whole number, or text of at most {limits.NAME_CHARS} characters")
    if handle is not None and not exported:
        fields.setdefault("source", handle)
    # A store's ids are unique the world over, so a later dump of the same memory is known for what it is.
    identity = [handle] if handle and (exported or from_mem0) else [handle, fields]
    fields.setdefault("idempotency_key", _digest(identity))
    return Row(Item.checked(fields | {"imported": True}), handle, exported, extras)


def _fields(data: dict[str, Any], columns: Columns, order: DateOrder | None) -> tuple[dict[str, Any], list[str]]:
    given = {name: value for name, value in data.items() if value is not None and value != ""}
    fields: dict[str, Any] = {}
    extras: dict[str, Any] = {}
    for name, field_name in columns.assign(tuple(given)).items():
        if field_name is None:
            extras[name] = given[name]
        elif field_name != IGNORE:
            try:
                fields[field_name] = cells.typed(field_name, given[name], order)
            except ValueError as error:
                raise (Ambiguous if isinstance(error, Ambiguous) else ValueError)(f"{name}: {error}") from None
    if any(extras.get(name, value) != value for name, value in fields.get(METADATA, {}).items()):
        raise ValueError('metadata: holds another value for a name that is also a column. Try --column "NAME=ignore"')
    if extras:
        fields[METADATA] = fields.get(METADATA, {}) | extras
    return fields, list(extras)


def _digest(identity: object) -> str:
    return "import:" + hashlib.sha256(json.dumps(identity, sort_keys=True, default=str).encode()).hexdigest()[:40]
