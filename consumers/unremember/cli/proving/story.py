"""The demo: the life of a few memories at an invented bicycle shop. Every person and fact is made up."""

import io
import json
import os
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from unremember.auditor.findings import Tampered
from unremember.auditor.receipts import verify_receipt
from unremember.auditor.verifying import verify
from unremember.cli.proving import reads, traces
from unremember.cli.proving.claims import Claims
from unremember.client import Memory, Reason, Receipt, Record
from unremember.client.auditing import RemoteTrail
from unremember.client.importing import Import
from unremember.local.stack import LocalStack
from unremember.model.auditing import OfTrail

_PLANTED, _BYSTANDER = "quillfeather", "tandemonium"
_OLD_NOTES = f"""Text;User ID;Shared
Rides a cargo bike to take the twins to school;ana;
Prefers to be reached by email, never by phone;ana;
Is restoring an old tandem, which he calls {_BYSTANDER};ben;
Wants invoices sent to chloe.marsh@example.com;chloe;
The workshop is closed on Mondays;;yes
"""
_DECISIONS = {"supersede", "forget", "erase", "purge", "receipt", "recall"}
_PERSONAL = (_PLANTED, _BYSTANDER, "Porto", "chloe", '"ana"', '"ben"')


class Story:
    def __init__(self, stack: LocalStack, admin: Memory, claims: Claims) -> None:
        self._stack, self._admin, self._claims = stack, admin, claims
        self._support, self._planner = (self._key(agent=name, label=name) for name in ("support", "planner"))
        self._officer, self._auditor = (self._key(role=role, label=role) for role in ("officer", "auditor"))

    def tell(self) -> list[dict[str, Any]]:
        """Returns the audit topic's entries."""
        self._remember()
        self._recall()
        self._change()
        self._expire()
        receipt = self._forget(self._derive())
        self._erase()
        return self._audit(self._scrub(receipt))

    def _key(self, **fields: str) -> Memory:
        return Memory(self._admin.url, self._admin.create_key(**fields).token)

    def _remember(self) -> None:
        claims, support = self._claims, self._support
        claims.chapter("Remember: every memory has a contract")
        claims.say("A bicycle shop's support agent imports five notes from a spreadsheet, twice by mistake.")
        imported = []
        for _ in range(2):
            with Import(support, io.BytesIO(_OLD_NOTES.encode())) as job:
                imported.append(job.run().imported)
        claims.equal("Five go in, and the second run adds none", imported, [5, 0])
        [note] = support.list(subject="chloe")
        claims.say(f'"{note.content}"', "italic")
        claims.equal("The scan finds an email address in it", "EMAIL_ADDRESS" in note.pii_categories, True)
        terms = note.limited_by, (note.expires_at - note.recorded_at).days
        claims.equal("The policy for personal data keeps it for 90 days", terms, ("policy:personal-data", 90))
        password = "My password is hunter22x"
        claims.refused("A password is refused", lambda: support.remember(password, subject="ana"), Reason.SECRET)

    def _recall(self) -> None:
        claims, support, question = self._claims, self._support, "How should we contact her?"
        claims.chapter("Recall: gates come before ranking")
        best = support.recall(question, subject="ana", limit=1)
        claims.say(f'{question}  "{best[0].content if best else ""}"', "italic")
        claims.equal("Ana's answer is found by its meaning", ["email" in each.content for each in best], [True])
        whose = {each.subject for each in support.recall(question, subject="ben")}
        claims.equal("Asked for Ben, it sees his memories and the shared ones, and no one else's", whose, {"ben", None})
        for_ads = support.recall(question, subject="ana", purpose="marketing")
        claims.equal("Asked for marketing, it finds nothing: that was not the purpose", for_ads, [])

    def _change(self) -> None:
        claims, support, now = self._claims, self._support, datetime.now(UTC)
        claims.chapter("Facts change, and not every source is trusted")
        claims.say("Ana lived in Porto. Then she says Braga. Then a web page says Lisbon.")
        home: dict[str, Any] = {"subject": "ana", "key": "home"}
        support.remember("Lives in Porto", origin="user_statement", valid_from=now - timedelta(days=400), **home)
        support.remember("Lives in Braga", origin="user_statement", valid_from=now - timedelta(days=7), **home)
        support.remember("Lives in Lisbon", origin="untrusted_document", **home)
        today = {str(each.content): each.status for each in support.list(subject="ana", key_prefix="home")}
        wanted = {"Lives in Braga": "active", "Lives in Lisbon": "conflicted"}
        claims.equal("Braga supersedes Porto. The web page overrides nothing, and is marked", today, wanted)
        then = support.list(subject="ana", key_prefix="home", as_of=now - timedelta(days=30))
        claims.equal("As of last month, it is still Porto", [each.content for each in then], ["Lives in Porto"])

    def _expire(self) -> None:
        claims = self._claims
        claims.chapter("Deadlines are kept")
        brief = self._support.remember("Is waiting at the sidegate", subject="ben", ttl="3s")
        claims.say(f'"{brief.content}" is stored for three seconds.', "italic")
        time.sleep(max(0, (brief.expires_at - datetime.now(UTC)).total_seconds()))
        claims.equal("At its deadline, no read gives it", reads.serving(self._admin, [brief], "sidegate"), [])

    def _derive(self) -> list[Record]:
        claims = self._claims
        claims.chapter("Agents build on each other's memories")
        told = f"Had knee surgery at the {_PLANTED} clinic"
        fact = self._support.remember(told, subject="ana", origin="user_statement", ttl="30d")
        advice = self._planner.remember(f"Suggest an e-bike after her stay at {_PLANTED}", derived_from=[fact.id])
        task = self._planner.remember("Book a test ride on a flat route", derived_from=[advice.id])
        family = [fact, advice, task]
        for depth, each in enumerate(family):
            claims.say(f'{"  " * depth}{each.agent}: "{each.content}"', "italic")
        inherited = {(each.subject, each.expires_at) for each in family}
        claims.equal("What is derived stays Ana's, and ends with its source", inherited, {("ana", fact.expires_at)})
        claims.equal("All eight ways of reading give it", reads.serving(self._admin, [fact], _PLANTED), reads.PATHS)
        self._claim_on_disk(f'"{_PLANTED}" is in files of Kafka and of Postgres', _PLANTED)
        return family

    def _forget(self, family: list[Record]) -> Receipt:
        claims, fact = self._claims, family[0]
        claims.chapter("Forget: it reaches all that was derived, and is final")
        claims.say("Ana asks the shop to forget her surgery.")
        receipt = self._support.forget(fact.id)
        claims.equal("One call forgets all three, the planner's too", (receipt.count, receipt.derived), (3, 2))
        claims.equal("At once, no way of reading gives any of them", reads.serving(self._admin, family, _PLANTED), [])
        claims.refused(
            "A slow agent that had read it cannot write its summary",
            lambda: self._planner.remember(f"Ask how {_PLANTED} went", derived_from=[fact.id]),
            Reason.SOURCE_REVOKED,
        )
        claims.refused(
            "No agent can learn it again from an old document",
            lambda: self._support.remember(str(fact.content).upper(), subject="ana", origin="tool_output"),
            Reason.TOMBSTONED,
        )
        claims.equal("Her other four memories are untouched", len(list(self._support.list(subject="ana"))), 4)
        return receipt

    def _erase(self) -> None:
        claims, email = self._claims, "chloe.marsh@example.com"
        claims.chapter("Erase: the legal request about a person")
        self._support.remember(f"Was referred by a friend, {email}", subject="ben")
        claims.say("Chloe asks the privacy officer to erase her. One of Ben's memories holds her address.")
        receipt = self._officer.erase("chloe", [email], case="DSR-101")
        claims.equal("It reaches her memory, and Ben's that names her", (receipt.count, receipt.others), (2, 1))
        claims.refused(
            "New writes about her are refused",
            lambda: self._support.remember("Bought a bell", subject="chloe"),
            Reason.SUBJECT_ERASED,
        )

    def _scrub(self, receipt: Receipt) -> Receipt:
        claims = self._claims
        claims.chapter("Scrub: the bytes leave the disk")
        claims.say("A deleted row stays in log segments, table files and the WAL until they are rewritten.")
        traces.scrub(os.environ)
        claims.soon("The receipt is complete", lambda: self._support.receipt(receipt.id or "").stage, "complete")
        left = [path for word in (_PLANTED, _PLANTED.upper(), "chloe.marsh", "sidegate") for path in self._files(word)]
        claims.equal(f'No file of the stack holds "{_PLANTED}", Chloe\'s address or the expired note', left, [])
        self._claim_on_disk("The same search still finds Ben's tandem", _BYSTANDER)
        return self._support.receipt(receipt.id or "")

    def _audit(self, receipt: Receipt) -> list[dict[str, Any]]:
        claims, trail = self._claims, RemoteTrail(self._auditor)
        claims.chapter("Audit: anyone with the public key can check")
        key, bundle = trail.public_key(), b"".join(trail.export(OfTrail()))
        entries = [fields for fields in map(json.loads, bundle.splitlines()) if "seq" in fields]
        claims.equal(f"All {len(entries)} entries verify", verify(io.BytesIO(bundle), key).entries, len(entries))
        claims.equal("So does the receipt, on its own", verify_receipt(receipt.model_dump_json(), key)["count"], 3)
        claims.equal("A changed entry is found out", _is_caught(bundle.replace(b"DSR-101", b"DSR-102"), key), True)
        missing = _DECISIONS - {each["action"] for each in entries}
        claims.equal("It has the reads, the forgetting and the purges", missing, set())
        leaked = [word for word in _PERSONAL if word.encode() in bundle]
        claims.equal("It holds no memory's text, and nobody's name", leaked, [])
        return entries

    def _files(self, word: str) -> list[str]:
        return [str(path) for path in traces.files_holding(self._stack.home, word)]

    def _claim_on_disk(self, claim: str, word: str) -> None:
        # Only Kafka's files hold a write by the time it is acknowledged. Postgres writes its WAL a moment later.
        self._claims.soon(claim, lambda: {path.split(os.sep)[0] for path in self._files(word)}, {"kafka", "postgres"})


def _is_caught(bundle: bytes, key: str) -> bool:
    try:
        verify(io.BytesIO(bundle), key)
    except Tampered:
        return True
    return False
