"""What a check found. All but `ok` say what to do about it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warn", "fail", "unchecked"]
    found: str
    mend: str | None = None


def ok(found: str) -> Finding:
    return Finding("ok", found)


def warn(found: str, mend: str) -> Finding:
    """It works, with less protection or proof than it could have."""
    return Finding("warn", found, mend)


def fail(found: str, mend: str) -> Finding:
    return Finding("fail", found, mend)


def unchecked(cause: str) -> Finding:
    return Finding("unchecked", "Not checked.", f"Mend {cause} first.")


def restart(worker: str) -> str:
    return f"Read the {worker}'s log, and start it: `unremember up`, or `unremember worker --only {worker}`."
