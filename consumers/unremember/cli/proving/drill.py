"""The drill: plants words in a tenant of its own, has them forgotten in three ways, and looks for them everywhere."""

import json
import os
import secrets
import string
import time
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory
from typing import Any

from unremember.adapters.copies import MarkdownFolder
from unremember.cli.proving import reads, traces
from unremember.cli.proving.claims import Claims
from unremember.client import Memory, Pending, Reason, Receipt, Record
from unremember.events import topics
from unremember.model.following import COPIES
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.vault import archives
from unremember.vault.open import open_vault

TENANT = "unremember-drill"

_ARCHIVED = "drill-archivist"
_EVERYTHING = {"memory_types": ["semantic", "shared_state"], "applies_to_agents": ["*"]}
# Short, so that a drill which is cut off leaves nothing behind for long.
_POLICIES = [
    {"id": "drill", **_EVERYTHING, "retention": "6 hours", "purge_strategy": "hard_delete"},
    {"id": "drill-archive", **_EVERYTHING, "applies_to_agents": [_ARCHIVED], "retention": "1 hour"}
    | {"purge_strategy": "archive_then_delete"},
]
# A backup lives as long as the strictest tenant allows, and this one must never be that.
_POLICY_FILE = json.dumps({"policies": _POLICIES, "backup_days": 36_500})
_COPY = "managed copy"
_SHORT_LIFE = "10s"
_REMOVED = ("removed", "scrubbed", "complete")


class Drill:
    """Use it in a `with` block, at whose end its memories are forgotten and its credentials revoked."""

    def __init__(self, operator: Memory, settings: Settings, keyring: Keyring, claims: Claims) -> None:
        self._operator, self._settings, self._claims = operator, settings, claims
        self._vault, self._stores = open_vault(settings, keyring), traces.Stores(settings, TENANT)
        self._keys: list[str] = []
        self._gone: list[str] = []
        self._source, self._subject = _word(), _word()
        self.receipts: list[Receipt] = []

    def __enter__(self) -> "Drill":
        with ExitStack() as undo:
            undo.callback(self._revoke_keys)
            self.admin = self._key(role="admin")
            self._operator.apply_policy(_POLICY_FILE, tenant=TENANT, confirm=True)
            for left_behind in self.admin.call(COPIES, {}):  # By a drill that was killed. Receipts would wait for it.
                self.admin.retire_copy(left_behind.name)
            self._copy = MarkdownFolder(self.admin, undo.enter_context(TemporaryDirectory()), subject=self._subject)
            undo.callback(self._copy.retire)
            undo.callback(self.admin.forget, source=self._source, tombstone=False)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def run(self, *, scrub: bool) -> None:
        bystander, word = self._plant(subject=_word())
        self._forget()
        self._offboard(self._expire())
        if scrub:
            self._scrub(word)
        self._claims.chapter("Nothing else was touched")
        self._claims.equal("A bystander's memory is still served", self._serving([bystander], word), reads.PATHS)
        self.receipts = [self.admin.receipt(each.id or "") for each in self.receipts]

    def _forget(self) -> None:
        claims, admin, thread = self._claims, self.admin, _word()
        claims.chapter("Forgetting")
        first_try = {"subject": self._subject, "thread": thread, "idempotency_key": _word()}
        fact, word = self._plant(**first_try)
        summary = admin.remember(f"A summary that says {word}", derived_from=[fact.id], agent="drill-summariser")
        plan = admin.remember(f"A plan that rests on {word}", derived_from=[summary.id], agent="drill-planner")
        state = admin.state.put(thread, {"word": word}, thread=thread, source=self._source)
        self._stores.watch(shared := topics.shared(TENANT))
        family = [fact, summary, plan, state]
        claims.equal("A planted word is served by every read path", self._serving(family, word), reads.PATHS)
        expected = {"topic records", f"topic {shared.name}", "table bodies", _COPY}
        claims.equal("It is found in topics, tables and a managed copy", self._holding(word) & expected, expected)

        queued: dict[str, Any] = {"subject": self._subject, "thread": thread, "idempotency_key": _word()}
        with suppress(Pending):
            admin.remember(f"A queued write that says {word}", timeout=0, **queued)
        self.receipts.append(receipt := admin.forget(thread=thread, case="drill"))
        claims.equal("Forgetting its thread reaches what was derived from it", receipt.derived, 2)
        claims.equal("At once, no read path serves it", self._serving(family, word), [])
        claims.equal("Nor does shared state", admin.state.get(thread), None)
        claims.refused(
            "A write that was sent just before has no effect",
            lambda: admin.remember(f"A queued write that says {word}", **queued),
            Reason.FORGOTTEN,
            Reason.GONE,
        )
        claims.refused(
            "A derived write that was held back is refused",
            lambda: admin.remember(f"A late summary that says {word}", derived_from=[summary.id]),
            Reason.SOURCE_REVOKED,
        )
        claims.refused("So is a retry of the first write", lambda: self._plant(word, **first_try), Reason.GONE)
        claims.refused("So is learning it again", lambda: self._plant(word, subject=self._subject), Reason.TOMBSTONED)
        self._removed(receipt, family, word)

    def _expire(self) -> Record:
        """Returns a memory that has expired into the archive."""
        claims = self._claims
        claims.chapter("Expiry")
        archived, archived_word = self._plant(subject=self._subject, agent=_ARCHIVED, ttl=_SHORT_LIFE)
        fact, word = self._plant(subject=self._subject, ttl=_SHORT_LIFE)
        summary = self.admin.remember(f"A summary that says {word}", derived_from=[fact.id])
        claims.equal("A word with a deadline is served before it", self._serving([fact], word), reads.PATHS)
        self._copy.sync()
        # By the gate's clock, which this machine's need not agree with.
        time.sleep((fact.expires_at - summary.recorded_at).total_seconds())
        claims.equal("After it, no read path serves it, or its summary", self._serving([fact, summary], word), [])
        claims.soon("No table, topic or managed copy holds it", lambda: self._holding(word), set())
        claims.soon("A policy that archives leaves a copy in the vault", lambda: self._is_archived(archived), True)
        self._gone += [word, archived_word]
        return archived

    def _offboard(self, archived: Record) -> None:
        claims = self._claims
        claims.chapter("Offboarding")
        person = self._key(role="person", subjects=[self._subject])
        fact, word = self._plant(subject=self._subject)
        self._copy.sync()
        claims.equal("A person reads their own memory", person.recheck([fact.id]), [fact.id])
        self.receipts.append(receipt := self.admin.offboard(self._subject, case="drill").memory_resolved)
        claims.refused("Once offboarded, they cannot get in", lambda: person.get(fact.id), Reason.UNAUTHENTICATED)
        claims.equal("At once, no read path serves their memory", self._serving([fact], word), [])
        self._removed(receipt, [fact], word)
        claims.equal("The copy in the vault is gone", self._is_archived(archived), False)
        claims.equal("An access request finds nothing", self.admin.access(self._subject).memories, [])

    def _removed(self, receipt: Receipt, family: list[Record], word: str) -> None:
        claims = self._claims
        claims.soon("The receipt reaches `removed`", lambda: self._stage(receipt) in _REMOVED, True)
        claims.soon("No table, topic or managed copy holds the word", lambda: self._holding(word), set())
        claims.equal("It has not come back to any read path", self._serving(family, word), [])
        self._gone.append(word)

    def _scrub(self, bystander: str) -> None:
        claims, folder = self._claims, self._settings.kafka_files
        claims.chapter("Scrubbing")
        traces.scrub(os.environ)
        scrubbed = [self._stage(each) in _REMOVED[1:] for each in self.receipts]
        claims.equal("Both receipts reach `scrubbed`", scrubbed, [True, True])
        if folder is not None:
            left = [str(path) for word in self._gone for path in traces.files_holding(folder, word)]
            claims.equal("No file of the broker holds a word that is gone", left, [])
            claims.equal("The search does find the bystander", bool(traces.files_holding(folder, bystander)), True)

    def _plant(self, word: str | None = None, **fields: Any) -> tuple[Record, str]:
        word = word or _word()
        return self.admin.remember(f"The drill planted {word} here", source=self._source, **fields), word

    def _key(self, **fields: Any) -> Memory:
        key = self._operator.create_key(tenant=TENANT, label="drill", **fields)
        self._keys.append(key.id)
        return Memory(self._operator.url, key.token)

    def _revoke_keys(self) -> None:
        for id in self._keys:
            self._operator.revoke_key(id, tenant=TENANT)

    def _holding(self, word: str) -> set[str]:
        self._copy.sync()
        return self._stores.holding(word) | ({_COPY} if traces.files_holding(self._copy.path, word) else set())

    def _serving(self, memories: list[Record], word: str) -> list[str]:
        return reads.serving(self.admin, memories, word)

    def _stage(self, receipt: Receipt) -> str:
        return self.admin.receipt(receipt.id or "").stage

    def _is_archived(self, memory: Record) -> bool:
        return bool(archives.read(self._vault, TENANT, [memory.id]))


def _word() -> str:
    """Short and of letters alone, so that the scanner does not take it for a secret."""
    return "".join(secrets.choice(string.ascii_lowercase) for _ in range(12))
