"""What an auditor is shown, and what not."""

import csv
import io
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from tests.support.waiting import eventually
from unremember.auditor import sheets, verifying
from unremember.engine.sending import Sender
from unremember.events import codec, topics
from unremember.events.audit import Checkpoint, Entry
from unremember.events.commands import Note
from unremember.gateway.trail_checks import Check
from unremember.model import clock, oversight
from unremember.model.auditing import Selection
from unremember.model.keyring import Keyring
from unremember.store.database import connect
from unremember.store.oversight import census

PAGES = ("/", "/history", "/history.csv", "/expiry", "/policies", "/policies/1", "/trail", "/requests", "/holds")


def test_an_auditor_sees_every_page_of_evidence_and_no_content(tenant, memory, auditor):
    for city in ("Lives in Quillford", "Lives in Zarnwick"):
        memory.remember(city, subject="orla-77", key="home-town", valid_from=datetime(2020, 1, 1, tzinfo=UTC))
    memory.hold(subject="orla-77", case="LIT-1")
    receipt = memory.erase("orla-77", case="DSR-1")

    for path in (*PAGES, f"/receipts/{receipt.id}", f"/receipts/{receipt.id}/signed"):
        page = auditor.get(path)
        assert page.status == 200, path
        assert not any(word in page.source for word in ("Quillford", "Zarnwick", "orla-77", "home-town")), path
        assert page.headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert all(link.startswith(("/", "#")) and not link.startswith("//") for link in page.links)
    token = auditor.get("/").hidden("/sign-out")
    assert [auditor.get(path).status for path in ("/people", "/review")] == [403, 403]
    assert auditor.get("/people", token | {"identifier": "orla-77"}).status == 403
    assert auditor.get("/holds/release", token | {"id": memory.holds()[0].id}).status == 403
    assert [entry.action for entry in tenant.audit() if entry.reason] == ["find", "review", "find", "holds/release"]


def test_a_new_tenant_gets_advice_in_place_of_empty_tables(officer):
    assert "No memories yet" in eventually(lambda: "counting" not in (text := officer.get("/expiry").text) and text)
    assert "No request is open" in officer.get("/requests").text
    assert "No hold or restriction" in officer.get("/holds").text
    assert "No conflicts" in officer.get("/review").text
    assert "No entry matches" in officer.get("/history?agent=nobody").text


def test_history_is_filtered_alike_on_the_page_and_in_a_csv_that_the_signed_trail_proves(memory, auditor, tmp_path):
    mail = memory.remember("Write to ana@example.com", subject="ana", agent="sales")
    memory.remember_many([{"content": f"Aisle {n} is closed", "agent": "stock"} for n in range(30)])
    memory.forget(mail.id)

    for query, count in (
        ("agent=sales", 2),
        ("agent=stock&kind=stored", 30),
        ("kind=purged&policy=personal-data&category=EMAIL_ADDRESS", 1),
        ("kind=purged&agent=stock", 0),
        ("from=2001-01-01&to=2001-12-31", 0),
    ):
        assert len(list(csv.DictReader(io.StringIO(auditor.get(f"/history.csv?{query}").source)))) == count
        assert (f" {count} entr" if count else "No entry matches") in auditor.get(f"/history?{query}").text
    (older,) = [link for link in auditor.get("/history?agent=stock").links if "before=" in link]
    assert auditor.get(older).text.count("Agent: stock") == 5
    trail, sheet, bundle = auditor.get("/trail"), tmp_path / "sheet.csv", tmp_path / "bundle.jsonl"
    sheet.write_bytes(auditor.open("/history.csv?agent=stock").read())
    bundle.write_bytes(auditor.open("/trail/bundle", trail.hidden("/trail/bundle")).read())
    key = memory.call(oversight.TRAIL, {}).public_key
    assert verifying.verify_file(bundle, key).current
    assert sheets.check_csv(bundle, key, [], Selection(agent=["stock"]), sheet)[1] == 30


def test_a_csv_of_several_parts_has_every_entry_once_and_no_formula(stack, tenant, auditor):
    with Sender(stack.settings(), Keyring.load(stack.settings().keyring)) as sender:
        sender.send(*[Note(tenant=tenant.name, action="recall", reason="forbidden", agent="=1+1")] * 1005)
    refusals = [entry.seq for entry in tenant.audit() if entry.reason]

    rows = list(csv.DictReader(io.StringIO(auditor.get("/history.csv?kind=refused").source.lstrip("\ufeff"))))

    assert [int(row["seq"]) for row in rows] == refusals
    assert (len(rows), {row["agent"] for row in rows}) == (1005, {"'=1+1"})


def test_a_filter_that_makes_no_sense_is_explained(auditor):
    for query in ("from=soon", "from=2030-01-02&to=2030-01-01", "kind=x", "agent=%00", "before=-1", "before=1e99"):
        page = auditor.get(f"/history?{query}")
        assert (page.status, "Nothing was changed" in page.text) == (422, True), query
    for path in ("/history?from=0001-01-01&to=9999-12-31", "/history?to=0001-01-01", "/expiry?days=-4"):
        assert auditor.get(path).status == 200
    assert [auditor.get(path).status for path in ("/policies/99", "/receipts/nothing")] == [404, 404]


def test_the_overview_lists_what_is_overdue(memory, auditor):
    assert eventually(lambda: "Nothing is overdue" in auditor.get("/").text)
    yesterday = datetime.now(UTC) - timedelta(days=1)
    memory.remember("Prefers tea", subject="ana")
    memory.hold(subject="ana", case="LIT-1", review_by=yesterday)
    memory.erase("ana", due=yesterday)
    memory.erase("ben", due=yesterday + timedelta(days=9))

    text = auditor.get("/").text

    assert "1 request past the due date" in text
    assert "1 hold past the review date" in text


def test_memories_are_counted_by_deadline_and_as_overdue_once_it_has_passed(stack, tenant, memory, auditor):
    soon = memory.remember("Prefers tea", subject="ana", ttl=timedelta(days=3))
    memory.remember("Prefers jam", subject="ben", ttl=timedelta(days=3))
    memory.remember("The office closes at six")
    memory.remember("Hello", type="transcript", subject="ana", thread="t")
    memory.hold(subject="ben", case="LIT-1")

    with closing(connect(stack.settings())) as db, db.transaction():
        today, later, much_later = (census(db, tenant.name, clock.now() + days * clock.DAY) for days in (0, 4, 91))

    assert [(each.policy, each.count) for each in today.expiring] == [
        ("transcripts", 1),
        ("personal-data", 2),
        ("shared-memory", 1),
    ]
    assert (today.expiring[1].day, today.personal, today.unpurged.count) == (soon.expires_at.date(), 3, 0)
    assert (later.unpurged.count, later.transcripts.count, later.kept, later.reviews.count) == (2, 1, 1, 0)
    assert much_later.reviews.count == 1
    assert eventually(lambda: "Within 7 days 3" in auditor.get("/expiry").text)


def test_policies_are_shown_in_words_with_what_each_version_changed(memory, auditor):
    changed = memory.policies()[0].text.replace("retention_days: 90", "retention_days: 45  # <i>shorter</i>")
    memory.apply_policy(changed)

    assert "personal-data 45 days" in auditor.get("/policies").text
    version = auditor.get("/policies/2").source
    assert "<del>-    retention_days: 90</del>" in version
    assert "<i>" not in version


def test_the_trail_verifies_and_stops_verifying_if_the_log_lacks_what_was_signed(stack, tenant, memory, auditor):
    memory.remember("Prefers tea", subject="ana")
    entries = memory.call(oversight.TRAIL, {}).entries
    eventually(lambda: f"The first {entries} entries matched" in auditor.get("/trail").text)

    with closing(connect(stack.settings())) as db:
        db.execute("UPDATE trees SET signed_size = signed_size + 5 WHERE tenant = %s", [tenant.name])
        try:
            page = eventually(lambda: "does not verify" in (page := auditor.get("/trail")).text and page)
        finally:
            db.execute("UPDATE trees SET signed_size = signed_size - 5 WHERE tenant = %s", [tenant.name])

    assert f"lacks entries {entries} to {entries + 4}" in page.text
    assert "does not verify" in auditor.get("/").text
    auditor.send(page, "/trail/check")
    assert eventually(lambda: "The audit trail verifies" in auditor.get("/trail").text)


def test_a_changed_dropped_or_reordered_entry_fails_the_check(tenant, memory):
    memory.remember_many([{"content": "Prefers tea"}, {"content": "Prefers jam"}])
    trail = eventually(lambda: (trail := memory.call(oversight.TRAIL, {})).signed == trail.entries and trail)
    facts = tenant.facts(topics.AUDIT)
    *first, last = [fact for fact in facts if isinstance(fact, Entry)]
    signed = [fact for fact in facts if isinstance(fact, Checkpoint)][-1]

    def verified(entries, checkpoint=signed):
        check = Check(signed.note.split("\n")[0], trail.public_key)
        for entry in entries:
            check.take_entry(codec.encode(entry))
        check.take_checkpoint(codec.encode(checkpoint))
        return check.verified

    assert verified([*first, last]) == trail.entries
    for tampered in ([*first, replace(last, agent="other")], first, [last, *first]):
        with pytest.raises(ValueError, match="not what the log now holds"):
            verified(tampered)
    with pytest.raises(ValueError, match="signature"):
        verified([*first, last], replace(signed, note=f"x{signed.note}"))
