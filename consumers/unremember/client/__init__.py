"""What agents import. It loads no model, stream processor or database driver."""

from unremember.client.asynchronous import AsyncMemory
from unremember.client.memory import Memory
from unremember.model.errors import Pending, Refused, Unavailable, UnrememberError
from unremember.model.reasons import Reason
from unremember.model.results import Receipt, Record

__all__ = [
    "AsyncMemory",
    "Memory",
    "Pending",
    "Reason",
    "Receipt",
    "Record",
    "Refused",
    "Unavailable",
    "UnrememberError",
]
