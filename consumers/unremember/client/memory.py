"""The client."""

import builtins
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from typing import Any, Literal, Unpack

from unremember.client import batches, options, turns
from unremember.client.connection import error_of
from unremember.client.extraction import Extraction, Extractor
from unremember.client.following import Revocations
from unremember.client.governing import Governing, named
from unremember.client.state import State
from unremember.model import following
from unremember.model import operations as op
from unremember.model.content import Content
from unremember.model.errors import Refused, UnrememberError
from unremember.model.reasons import Reason
from unremember.model.results import Explanation, PackedContext, Receipt, Record

Extracting = Extractor | Literal["worker"]


class Memory(Governing):
    """A wrong argument raises ValueError, a declined request Refused, and an outage Unavailable."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, extractor: Extracting | None = None
    ) -> None:
        """`extractor` turns `capture` on: a callable that runs here, or "worker" if `unremember extract` runs."""
        if not (extractor in (None, "worker") or callable(extractor)):
            raise ValueError('extractor: must be a callable or "worker". See unremember.adapters.extractors')
        super().__init__(url, token)
        self._captures = extractor is not None
        self._extraction = Extraction(self, extractor) if callable(extractor) else None

    def remember(self, content: Content, **fields: Unpack[options.Contract]) -> Record:
        """Returns once the memory can be recalled. Raises Pending, with its id, if `timeout` passes first."""
        return self.call(op.REMEMBER, {"content": content, "idempotency_key": secrets.token_hex(16), **fields})

    def remember_many(
        self, items: Iterable[Mapping[str, Any]], *, timeout: float = 30
    ) -> builtins.list[Record | UnrememberError]:
        """Per item, in order, the memory or a Refused; or a Pending, once `timeout` passes with no item decided."""
        outcomes = batches.outcomes(self, items, timeout)
        return [error_of(each.refused) if each.refused else batches.memory_of(each) for each in outcomes]

    def outcome(self, /, idempotency_key: str, **fields: Any) -> following.WriteOutcome:
        """What became of this credential's write, also of one sent straight to Kafka. Takes `subject` and `timeout`."""
        return self.call(following.OUTCOME, {"idempotency_key": idempotency_key, **fields})

    def capture(
        self, messages: Iterable[Any], **fields: Unpack[options.Capturing]
    ) -> builtins.list[Record | UnrememberError]:
        """Store raw turns for extraction, and return without waiting for it. Per new turn, the turn or a Refused."""
        if not self._captures:
            raise ValueError("capture needs an extractor, so nothing was stored. Use Memory(extractor=...).")
        if self._extraction and (self.own_key.access != "both" or self.own_key.role not in ("agent", "admin")):
            raise Refused(Reason.FORBIDDEN, "Extracting takes an agent's key that may both read and write.")
        items = turns.drafts(messages, fields, self.own_key.origin)
        stored = self.remember_many(items)
        if self._extraction and items:
            self._extraction.start(fields.get("subject"), fields.get("thread"))
        # A turn with an id that was extracted long ago is gone, and it is no failure that it stays so.
        return [each for each in stored if not (isinstance(each, Refused) and each.reason is Reason.GONE)]

    def recall(self, query: str, *, limit: int = 10, **scope: Unpack[options.Scope]) -> builtins.list[Record]:
        """The best matches among the subject's memories and the shared ones; without a subject, only the shared."""
        return self.call(op.RECALL, {"query": query, "limit": limit, **scope})

    def context(self, query: str, *, max_tokens: int = 1500, **scope: Unpack[options.Scope]) -> PackedContext:
        """The relevant memories as quoted data for a prompt. `known` is False when there are none."""
        return self.call(op.CONTEXT, {"query": query, "max_tokens": max_tokens, **scope})

    def recheck(self, ids: Sequence[str], **reader: Unpack[options.Reading]) -> builtins.list[str]:
        """Those of these ids that may still be used."""
        return self.call(op.RECHECK, {"ids": ids, **reader})

    def get(self, id: str, **reader: Unpack[options.Reading]) -> Record | None:
        """None once it is gone, superseded or stale, or if this credential may not read it."""
        return self.call(op.GET, {"id": id, **reader})

    def list(self, **scope: Unpack[options.Listing]) -> Iterator[Record]:
        """All of one person's memories, or without a subject the shared ones, page by page."""
        return self.pages(op.LIST, scope)

    def explain(self, id: str, **reader: Unpack[options.Reading]) -> Explanation:
        """Its sources, descendants and revisions, and the rules that applied."""
        return self.call(op.EXPLAIN, {"id": id, **reader})

    def correct(self, /, id: str, content: Content, **fields: Any) -> Record:
        """A new revision, with the same deadline. Takes `if_revision`, `purge_old`, `metadata` and `origin`."""
        return self.call(op.CORRECT, {"id": id, "content": content, **fields})

    def renew(self, id: str, *, ttl: timedelta | str | None = None) -> Record:
        """Restart its retention, within its policy and its sources' deadlines."""
        return self.call(op.RENEW, {"id": id, "ttl": ttl})

    def resolve(self, id: str) -> Record:
        """Settle a conflict in this memory's favour."""
        return self.call(op.RESOLVE, {"id": id})

    def forget(self, ids: str | Sequence[str] | None = None, **fields: Unpack[options.Forgetting]) -> Receipt:
        """On return, neither these memories nor anything derived from them is ever served again."""
        return self.call(op.FORGET, {**named(ids), **fields})

    def receipt(self, id: str) -> Receipt:
        return self.call(op.RECEIPT, {"id": id})

    def revocations(self, *, after: int | None = None, timeout: float | None = None) -> Revocations:
        """From now on, or from a cursor, the ids of what is forgotten or expires, so that you can drop its text."""
        return Revocations(self, after, timeout)

    def close(self) -> None:
        """Extraction that has begun or is queued gets one attempt first."""
        if self._extraction:
            self._extraction.close()
        super().close()

    @cached_property
    def state(self) -> State:
        return State(self)
