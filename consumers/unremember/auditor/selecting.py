"""Chooses entries by date, agent, policy, category, action, case or memory."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta

from unremember.auditor.leaves import Fields, time_text
from unremember.model.auditing import Selection
from unremember.model.clock import micros

FILTERS = {
    "agent": ("agent",),
    "policy": ("policy_ids",),
    "category": ("pii_categories",),
    "action": ("action",),
    "case": ("case",),
    "memory": ("memory_id", "memory_ids"),
}


def matcher(selection: Selection) -> Callable[[Fields], bool]:
    since, before = (
        None if each is None else str(time_text(max(0, micros(each)))) for each in (selection.since, selection.before)
    )
    wanted = [
        (names, {value.strip().casefold() for value in values})
        for option, names in FILTERS.items()
        if (values := getattr(selection, option)) is not None
    ]

    def matches(entry: Fields) -> bool:
        at = str(entry.get("at"))
        if (since is not None and at < since) or (before is not None and at >= before):
            return False
        return all(any(_holds(entry.get(name), values) for name in names) for names, values in wanted)

    return matches


def period(since: str | None, until: str | None) -> dict[str, datetime | None]:
    """The bounds of a Selection, from two inclusive ones as people type them. A date alone is all of that day."""
    start = None if since is None else _moments("--since", since)[0]
    end = None if until is None else _moments("--until", until)[1]
    checked = Selection.checked({"since": start, "before": end})
    if checked.since and checked.before and checked.since >= checked.before:
        raise ValueError("--since is later than --until, so nothing could match.")
    return {"since": checked.since, "before": checked.before}


def _moments(option: str, text: str) -> tuple[datetime, datetime]:
    try:
        if len(text := text.strip()) <= len("2027-01-31"):
            start = datetime.combine(date.fromisoformat(text), time())
            return start, start + timedelta(days=1)
        start = datetime.fromisoformat(text)
        return start, start + timedelta(microseconds=1)
    except (ValueError, OverflowError):
        raise ValueError(f"{option} must look like 2027-01-31 or 2027-01-31T09:30:00Z. Without a zone, UTC.") from None


def _holds(value: str | list[str] | None, wanted: set[str]) -> bool:
    return any(each.casefold() in wanted for each in ([value] if isinstance(value, str) else value or ()))
