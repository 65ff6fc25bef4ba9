"""A person's copy of their data, as a page that they can read."""

import json
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template

from unremember.model.results import AccessReport

_ORIGINS = {
    "user_statement": "Stated by a person",
    "system_record": "Taken from a system of record",
    "agent_inference": "Inferred by an AI agent",
    "tool_output": "Returned by a tool",
    "untrusted_document": "Read in an unverified document",
}
_STATUSES = {
    "active": "In use while it is valid",
    "conflicted": "In use, and marked as contradicted",
    "superseded": "Replaced by a newer value, and kept as history",
    "stale": "Not in use, because its source has changed",
    "restricted": "Not in use: processing is restricted",
    "revoked": "Not in use: forgotten or expired, and not destroyed yet",
    "purged": "Not in use: archived",
}


def html(report: AccessReport) -> str:
    """One page with no script and no outside resource, in which all stored text stays text."""
    return _template().render(report=report, origins=_ORIGINS, statuses=_STATUSES)


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"when": _when, "text": _text}
    return environment.from_string(files(__package__).joinpath("access_copy.html").read_text(encoding="utf-8"))


def _when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _text(content: object) -> str:
    return content if isinstance(content, str) else json.dumps(content, indent=2, ensure_ascii=False)
