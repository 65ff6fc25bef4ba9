"""A write as agents put it on `memory`."""

import json
from datetime import timedelta
from typing import Self

from msgspec import Struct

from unremember.model.clock import Micros, micros, moment
from unremember.model.content import as_text, from_text
from unremember.model.draft import Draft
from unremember.model.vocabulary import Derivation, Origin, Type


class Write(Struct, kw_only=True):
    """A request to remember. Its record's headers carry the writer's key id and signature."""

    request_id: str
    content: str
    content_is_json: bool = False
    metadata: str = "{}"
    key: str | None = None
    type: Type = "semantic"
    subject: str | None = None
    about: list[str] = []
    shared: bool = False
    agent: str | None = None
    pipeline: str | None = None
    thread: str | None = None
    origin: Origin | None = None
    source: str | None = None
    derived_from: list[str] = []
    derivation: Derivation | None = None
    purpose: str | None = None
    valid_from: Micros | None = None
    valid_to: Micros | None = None
    ttl_micros: int | None = None
    expires_at: Micros | None = None
    recorded_at: Micros | None = None
    imported: bool = False
    replace: bool = False
    corrects: str | None = None
    if_revision: int | None = None
    purge_old: bool = False

    @classmethod
    def of(cls, draft: Draft) -> Self:
        return cls(
            request_id=draft.idempotency_key,
            content=as_text(draft.content),
            content_is_json=not isinstance(draft.content, str),
            metadata=as_text(draft.metadata),
            ttl_micros=micros(draft.ttl),
            replace=draft.replaces,
            if_revision=draft.if_revision,
            **{name: getattr(draft, name) for name in _PLAIN},
            **{name: micros(getattr(draft, name)) for name in _TIMES},
        )

    def draft(self) -> Draft:
        """Check a write from any producer by the same rules as a call. Raises ValueError."""
        try:
            fields = {name: getattr(self, name) for name in _PLAIN} | {
                "idempotency_key": self.request_id,
                "content": from_text(self.content, self.content_is_json),
                "metadata": json.loads(self.metadata),
                "ttl": None if self.ttl_micros is None else timedelta(microseconds=self.ttl_micros),
                "replace": self.replace,
                "if_revision": None if self.corrects else self.if_revision,
                **{name: moment(getattr(self, name)) for name in _TIMES},
            }
        except (ValueError, OverflowError, RecursionError):
            raise ValueError("the write holds JSON or a time that cannot be read") from None
        if self.corrects is not None and not (self.corrects.isalnum() and len(self.corrects) <= 128):
            raise ValueError("corrects: is not an id")
        return Draft.checked(fields)


_PLAIN = (
    *("key", "type", "subject", "about", "shared", "agent", "pipeline", "thread"),
    *("origin", "source", "derived_from", "derivation", "purpose", "imported"),
)
_TIMES = ("valid_from", "valid_to", "expires_at", "recorded_at")
