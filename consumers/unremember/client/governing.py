"""The calls of privacy officers and administrators."""

from collections.abc import Iterator, Sequence
from typing import Any, Unpack

from unremember.client import options
from unremember.client.connection import Connection
from unremember.model import following
from unremember.model import operations as op
from unremember.model import results as r


class Governing(Connection):
    def erase(self, subject: str, identifiers: Sequence[str] = (), **case: Unpack[options.Case]) -> r.Receipt:
        """Forget all that is theirs, about them, or holds one of their emails or phone numbers, until `readmit`."""
        return self.call(op.ERASE, {"subject": subject, "identifiers": identifiers, **case})

    def readmit(self, subject: str, *, case: str | None = None) -> bool:
        """Accept new writes about an erased person. False if they were not erased."""
        return bool(self.call(op.READMIT, {"subject": subject, "case": case}).count)

    def find(self, identifier: str, *, case: str | None = None) -> list[r.Occurrence]:
        """Under which subjects an email, a phone number or a subject occurs."""
        return self.call(op.FIND, {"identifier": identifier, "case": case})

    def access(self, /, subject: str, identifiers: Sequence[str] = (), **case: Any) -> r.AccessReport:
        """All that is stored about a person, in any state. Takes `case` and `due`."""
        return self.call(op.ACCESS, {"subject": subject, "identifiers": identifiers, **case})

    def export(self, /, **fields: Any) -> Iterator[r.Record]:
        """The tenant's memories, or one `subject`'s, with sources before what was derived from them."""
        return self.pages(op.EXPORT, fields)

    def hold(self, /, ids: str | Sequence[str] | None = None, *, case: str, **fields: Any) -> r.Hold:
        """Keep memories from destruction. Takes what `forget` selects by, and `owner` and `review_by`."""
        return self.call(op.HOLD, {**named(ids), "case": case, **fields})

    def restrict(self, /, subject: str, **fields: Any) -> r.Hold:
        """Hide and keep a person's memories until `release`. Takes `case` and `review_by`."""
        return self.call(op.RESTRICT, {"subject": subject, **fields})

    def release(self, id: str, *, dry_run: bool = False) -> r.Released:
        """End a hold or restriction. What only it was keeping is purged."""
        return self.call(op.RELEASE, {"id": id, "dry_run": dry_run})

    def review_hold(self, /, id: str, **fields: Any) -> r.Hold:
        """Record that a hold is still needed, and move its `review_by`."""
        return self.call(op.REVIEW_HOLD, {"id": id, **fields})

    def holds(self) -> list[r.Hold]:
        return self.call(op.HOLDS, {})

    def offboard(self, /, subject: str, **fields: Any) -> r.Offboarded:
        """End a person's access and delete their memories. Takes `keys`, `new_owner`, `case`, `due` and `dry_run`."""
        return self.call(op.OFFBOARD, {"subject": subject, **fields})

    def review(self, /, **fields: Any) -> r.ReviewQueue:
        """The shared memories and holds that are due by `due_by`."""
        return self.call(op.REVIEW, fields)

    def receipts(self, *, unfinished: bool = False, limit: int = 100) -> list[r.Receipt]:
        return self.call(op.RECEIPTS, {"unfinished": unfinished, "limit": limit})

    def create_key(self, /, **fields: Any) -> r.Key:
        """A credential, with its token. Takes `tenant`, `role`, `label`, `agent`, `subjects`, `purposes` and more."""
        return self.call(op.CREATE_KEY, fields)

    def revoke_key(self, id: str, *, tenant: str | None = None) -> r.Key:
        return self.call(op.REVOKE_KEY, {"id": id, "tenant": tenant})

    def keys(self, *, tenant: str | None = None) -> list[r.Key]:
        return self.call(op.KEYS, {"tenant": tenant})

    def apply_policy(
        self, text: str, *, tenant: str | None = None, confirm: bool = False, dry_run: bool = False
    ) -> r.PolicyChange:
        """Put a policy file's text in force. A change that destroys memories is refused unless confirmed."""
        return self.call(op.APPLY_POLICY, {"text": text, "tenant": tenant, "confirm": confirm, "dry_run": dry_run})

    def policies(self, *, tenant: str | None = None) -> list[r.PolicyVersion]:
        return self.call(op.POLICIES, {"tenant": tenant})

    def copies(self) -> list[following.Copy]:
        """The managed copies, which receipts wait for."""
        return self.call(following.COPIES, {})

    def retire_copy(self, name: str) -> following.Copy:
        """Declare that a managed copy holds nothing any more, so that receipts stop waiting for it."""
        return self.call(following.RETIRE_COPY, {"name": name})


def named(ids: str | Sequence[str] | None) -> dict[str, Any]:
    return {} if ids is None else {"ids": [ids] if isinstance(ids, str) else ids}
