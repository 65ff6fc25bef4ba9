"""Facts as they are read back together. The store fills these in, and the rules take them."""

from typing import Literal

from msgspec import Struct

from unremember.events.facts import Body, State
from unremember.model.vocabulary import Status

# Past its deadline, forgotten or restricted: not even history may show it.
HIDDEN = ("restricted", "revoked", "purged")


class Stored(Struct):
    """A memory with its derived status. The body is the latest revision's, without vectors; None once archived."""

    state: State
    status: Status
    body: Body | None

    @property
    def text(self) -> Body:
        assert self.body is not None, "only an archived memory has no body"
        return self.body


class Doomed(Struct):
    """A hidden memory that awaits its purge, with what the ledger orders for it."""

    state: State
    work: Literal["purge", "archive", "discard"]  # The last two wait for the janitor's work in the vault.
    at: int
    causes: list[str]
    strategies: list[str]
    receipts: list[str]
    tombstone: bool
