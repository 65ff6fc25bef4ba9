"""The system's terms, in the words of someone who is no programmer. A term that is not listed is shown as it is."""

import json
import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any

from unremember.model.counting import counted
from unremember.model.durations import MICROSECOND, describe_duration
from unremember.model.oversight import Event
from unremember.model.reasons import Reason

# For each kind of event: its name, and the words for its actions.
KINDS = {
    "stored": (
        "Stored",
        {"remember": "Stored", "correct": "Corrected", "replace": "Replaced", "repeat": "Repeated", "renew": "Renewed"},
    ),
    "read": (
        "Read",
        {
            **dict.fromkeys(("recall", "context"), "Recalled"),
            **dict.fromkeys(("get", "list", "values/get", "explain"), "Read"),
            "recheck": "Rechecked",
        },
    ),
    "purged": (
        "Purged",
        {
            "purge": "Purged",
            "archive": "Archived",
            "discard": "Archive copy purged",
            "purge_revisions": "Earlier wording purged",
        },
    ),
    "requests": (
        "Privacy work",
        {
            "erase": "Erasure ordered",
            "forget": "Forgetting ordered",
            "delete": "Deletion ordered",
            "offboard": "Offboarding ordered",
            "hide": "Hidden",
            "receipt": "Receipt advanced",
            "preview": "Previewed",
            "find": "Person looked up",
            "access": "Person's copy made",
            "export": "Exported",
            "readmit": "Person readmitted",
            "review": "Viewed by staff",
            "hold": "Hold placed",
            "restrict": "Processing restricted",
            "hold_reviewed": "Hold reviewed",
            "release": "Hold released",
            "access_revoked": "Access ended",
            "memory_resolved": "Memories handed over",
        },
    ),
    "changes": (
        "Rules, keys and audits",
        {
            "oversight/sheet": "History downloaded",
            "oversight/sign-out": "Signed out",
            "audit/export": "Audit trail exported",
            "audit/show": "Audit trail read",
            "audit/checkpoint": "Checkpoint taken",
            "policy": "Policies applied",
            "key_created": "Key created",
            "key_revoked": "Key revoked",
        },
    ),
}
KIND_OF = {action: kind for kind, (_, actions) in KINDS.items() for action in actions}
_ACTIONS = {action: words for _, actions in KINDS.values() for action, words in actions.items()}
_COUNTS_MEMORIES = {*KINDS["read"][1], *KINDS["requests"][1]} - {"readmit", "access_revoked"}

STAGES = {
    "hidden": "No agent is given it any more.",
    "removed": "Purged from the database, the log and the archive.",
    "scrubbed": "Gone from their files on disk too.",
    "complete": "The last backup has expired and every managed copy has confirmed.",
}
REQUESTS = {"erase": "Erasure", "offboard": "Offboarding", "forget": "Forgetting", "delete": "Deletion"}
STATUSES = {
    "active": "In use",
    "superseded": "Replaced",
    "conflicted": "In conflict",
    "stale": "Out of date",
    "restricted": "Restricted",
    "revoked": "Hidden",
    "purged": "Archived",
}
_TERMS = {
    "user_statement": "Said by the person",
    "system_record": "From a system of record",
    "agent_inference": "Inferred by an agent",
    "tool_output": "From a tool",
    "untrusted_document": "From an untrusted document",
    "hard_delete": "Deleted outright",
    "soft_delete": "Deleted, leaving a record without content",
    "archive_then_delete": "Archived, then deleted",
    "checkpoint": "Agents' checkpoints",
    "semantic": "Facts",
    "episodic": "Events",
    "transcript": "Raw conversations",
    "provenance_log": "Provenance logs",
    "reads": "Answers to agents",
    "read model": "Database",
    "topics": "Event log",
    "queues": "Waiting writes",
    "ledger": "Safe copy of this order",
    "kafka files": "Event log's files",
    "postgres files": "Database's files",
    "keep_at_least": "Legal minimum",
    "hold": "Legal hold",
    "PERSON": "Name",
    "DATE_TIME": "Date or time",
    "CRYPTO": "Crypto wallet",
    "IBAN_CODE": "IBAN",
    "IP_ADDRESS": "IP address",
    "SECRET": "Password or key",
    "UK_NHS": "NHS number",
    "UK_NINO": "National Insurance number",
    "US_BANK_NUMBER": "US bank account",
    "US_DRIVER_LICENSE": "US driver's licence",
    "US_ITIN": "US taxpayer number",
    "US_PASSPORT": "US passport",
    "US_SSN": "US Social Security number",
}
# Each with the tone in which it is shown.
TRAIL = {
    "verified": ("Verified", "good"),
    "checking": ("Checking…", ""),
    "failed": ("Failed", "bad"),
    "unreachable": ("Unknown", "warn"),
}
PLACES = {
    "done": ("Done", "good"),
    "pending": ("Waiting", ""),
    "overdue": ("Overdue", "bad"),
    "held": ("Kept", "warn"),
    "declared": ("Declared, not verified", "warn"),
    "unresolved": ("Unresolved", "bad"),
}
WITH_RECEIPT = (*REQUESTS, "hide", "purge", "discard", "receipt", "access_revoked", "memory_resolved")
REFUSALS = {
    Reason.FORBIDDEN: (403, "Your role does not allow this", "Nothing was changed. Your administrator issues keys."),
    Reason.NOT_FOUND: (
        404,
        "That is not here",
        "It may have been released, forgotten or dropped at the end of its life.",
    ),
}
DONE = {
    "hold": "The hold is in place. What it covers will not be destroyed until it is released.",
    "restriction": "Processing is restricted. The memories are hidden from agents, and kept.",
    "reviewed": "The review is recorded, and the next one is set.",
    "released": "It is released.",
    "renewed": "The memory is kept, and its retention and review start again.",
    "forgotten": "It is forgotten, with all that was derived from it.",
    "resolved": "The conflict is settled.",
}
_DETAILS = {
    "expiry": "it expired",
    "archive_expiry": "its archive copy expired",
    **{kind: name.lower() for kind, name in REQUESTS.items()},
    "tombstone": "not to be learned again",
    "as_of": "as of an earlier time",
}
_FIELDS = {"case": "case reference", "due": "due date", "review_by": "review date", "subject": "person"}


def term(word: str) -> str:
    return _TERMS.get(word) or re.sub("[_/]", " ", word).capitalize()


def action(word: str) -> str:
    return _ACTIONS.get(word) or term(word)


def particulars(event: Event) -> str:
    parts = (
        event.count is not None and event.action in _COUNTS_MEMORIES and counted(event.count),
        ", ".join(_DETAILS.get(part, part) for part in (event.detail or "").split(", ")),
        event.memory_id and f"memory {event.memory_id[:8]}",
        event.purpose and f"purpose: {event.purpose}",
        event.case and f"case {event.case}",
    )
    return " · ".join(part for part in parts if part)


def mistake(message: str) -> str:
    """A request's own complaint, with its fields named as the forms name them."""
    named = re.sub(r"(^|; )(\w+)[.\d]*: ", lambda m: f"{m[1]}Check the {_FIELDS.get(m[2], m[2])}: ", message)
    return f"{named[:1].upper()}{named[1:].rstrip('.')}. Nothing was changed."


def day(value: date) -> str:
    value = value.astimezone(UTC) if isinstance(value, datetime) else value
    return f"{value.day} {value:%b %Y}"


def days_until(value: datetime, now: datetime) -> str:
    days = (value.astimezone(UTC).date() - now.date()).days
    return f"in {counted(days, 'day')}" if days else "today"


FILTERS: dict[str, Callable[..., Any]] = {
    "term": term,
    "action": action,
    "counted": counted,
    "day": day,
    "days_until": days_until,
    "number": "{:,}".format,
    "prose": lambda text: text.replace(": see `held`", "").replace("`", ""),
    "minute": lambda value: f"{day(value)}, {value.astimezone(UTC):%H:%M} UTC",
    "duration": lambda micros: describe_duration(micros * MICROSECOND),
    "text": lambda content: content if isinstance(content, str) else json.dumps(content, ensure_ascii=False),
}
