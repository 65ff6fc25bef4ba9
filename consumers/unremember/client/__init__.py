"""What agents import. It loads no model, stream processor or database driver."""

from unremember.client.asynchronous import AsyncMemory
from unremember.client.extraction import Fact, Turn
from unremember.client.following import Change
from unremember.client.memory import Memory
from unremember.model.errors import Misconfigured, Pending, Refused, Unavailable, UnrememberError
from unremember.model.reasons import Reason
from unremember.model.results import Receipt, Record

__all__ = [
    "AsyncMemory",
    "Change",
    "Fact",
    "Memory",
    "Misconfigured",
    "Pending",
    "Reason",
    "Receipt",
    "Record",
    "Refused",
    "Turn",
    "Unavailable",
    "UnrememberError",
]
