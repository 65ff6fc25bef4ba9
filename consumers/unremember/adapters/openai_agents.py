"""A `Session` for the OpenAI Agents SDK. Its history is never recalled, and is erased with its person."""

import secrets
from collections.abc import Iterator
from typing import Any, Unpack

from pydantic_core import to_jsonable_python

from unremember.adapters.escaping import escape, unescape
from unremember.adapters.extras import needs
from unremember.adapters.values import Terms, Values, Whose, digest, named
from unremember.client import AsyncMemory, Memory, Reason, Record, Refused
from unremember.client.threads import in_thread
from unremember.model import requests

with needs("openai-agents"):
    from agents.items import TResponseInputItem
    from agents.memory import SessionABC, SessionSettings


class UnrememberSession(SessionABC):
    """Items that are added together are one value, so a refusal never leaves a tool call without its output."""

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        session_id: str,
        *,
        subject: str | None = None,
        shared: bool = False,
        session_settings: SessionSettings | None = None,
        **terms: Unpack[Terms],
    ) -> None:
        requests.Listing.checked({"thread": session_id})
        self.session_id, self.session_settings = session_id, session_settings or SessionSettings()
        self._subject = Whose[str](subject, shared).of(session_id)
        self._values, self._prefix = Values(memory, "checkpoint", terms), f"openai-session/{digest(session_id)}/"

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The latest `limit` items, oldest first."""
        if limit is None and self.session_settings is not None:
            limit = self.session_settings.limit
        return await in_thread(lambda: self._latest(None if limit is None or limit < 0 else limit))

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """All are stored, or none and an error is raised."""
        if items:
            await in_thread(lambda: self._store(self._prefix + digest(secrets.token_hex(16)), items))

    async def pop_item(self) -> TResponseInputItem | None:
        return await in_thread(self._pop)

    async def clear_session(self) -> None:
        await in_thread(lambda: self._values.delete(self._subject, [each.key or "" for each in self._stored(200)]))

    def _stored(self, page: int) -> Iterator[Record]:
        return self._values.under(self._subject, self._prefix, thread=self.session_id, newest_first=True, limit=page)

    def _latest(self, limit: int | None) -> list[TResponseInputItem]:
        newest: list[TResponseInputItem] = []
        for stored in self._stored(200 if limit is None else min(max(limit, 1), 200)):
            newest += reversed(_items(stored))
            if limit is not None and len(newest) >= limit:
                break
        return newest[:limit][::-1]

    def _store(self, key: str, items: list[TResponseInputItem], **fields: Any) -> None:
        content = {"items": escape(to_jsonable_python(items))}
        self._values.put(
            [{**named(self._subject), "thread": self.session_id, "key": key, "content": content, **fields}]
        )

    def _pop(self) -> TResponseInputItem | None:
        while stored := next(self._stored(1), None):
            *rest, last = _items(stored)
            try:
                if rest:
                    self._store(stored.key or "", rest, if_revision=stored.revision, expires_at=stored.expires_at)
                else:
                    self._values.delete(self._subject, [stored.key or ""], if_revision=stored.revision)
                return last
            except Refused as refusal:
                if refusal.reason is not Reason.REVISION_MISMATCH:  # Else someone else has popped that one.
                    raise
        return None


def _items(stored: Record) -> list[TResponseInputItem]:
    assert isinstance(stored.content, dict), "only this class writes under its prefix"
    return list(unescape(stored.content["items"]))
