"""Erasing a person reaches all that is theirs or about them, and nothing else."""

import pytest

from tests.erasure.support import expire, refusal, stored
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.events import topics
from unremember.events.facts import Body
from unremember.model.reasons import Reason


def test_an_erasure_reaches_their_own_what_is_about_them_and_their_email_and_phone_in_any_spelling(memory):
    own, about, mailed, called, bystander = memory.remember_many(
        [
            {"content": "Prefers tea", "subject": "ana"},
            {"content": "Shares an office with her", "subject": "ben", "about": ["ana"]},
            {"content": "The invoice went to Ana.Silva@Example.com"},
            {"content": "Call back on (415) 555-0134", "subject": "ben"},
            {"content": "Prefers tea", "subject": "ben"},
        ]
    )
    summary = memory.remember("Invoices go out by mail", derived_from=[mailed.id])
    identifiers = ["ana.silva@example.com", "+1 415 555 0134"]
    assert [(each.subject, each.count) for each in memory.find("+14155550134")] == [("ben", 1)]
    assert [(each.subject, each.count) for each in memory.find("ANA.SILVA@example.com")] == [(None, 1)]

    preview = memory.erase("ana", identifiers, dry_run=True)
    assert set(preview.ids) == {own.id, about.id, mailed.id, called.id, summary.id}
    assert (preview.stage, preview.count, preview.others, preview.derived) == ("preview", 5, 4, 1)
    assert memory.get(own.id) == own

    assert memory.erase("ana", identifiers).count == 5
    assert list(memory.export()) == [bystander]
    assert memory.find("+14155550134") == memory.access("ana", identifiers).memories == []


def test_an_erased_person_is_refused_by_name_and_by_email_until_they_are_readmitted(memory):
    receipt = memory.erase("ana", ["ana@example.com"])
    assert receipt.count == 0
    assert "matched no memory" in receipt.summary

    for fields in ({"subject": "ana"}, {"subject": "ben", "about": ["ana"]}, {"metadata": {"to": "ANA@example.com"}}):
        assert refusal(memory.remember, "Signed up again", **fields) is Reason.SUBJECT_ERASED
    assert "readmit" in Reason.SUBJECT_ERASED.advice

    assert memory.readmit("ana")
    assert memory.remember("Signed up again as ana@example.com", subject="ana").status == "active"
    assert not memory.readmit("ana")


def test_an_erasure_is_no_wider_than_its_subject_and_its_tenant(stack, memory):
    elsewhere = Tenant(stack).admin
    subjects = ["ops_1", "ops-1", "ops_10", "OPS_1", "ops%"]
    _, *others = memory.remember_many({"content": "Works nights", "subject": each} for each in subjects)
    twin = elsewhere.remember("Works nights", subject="ops_1")
    with pytest.raises(ValueError, match="subject"):
        memory.erase("")
    with pytest.raises(ValueError, match=r"email|phone"):
        memory.erase("ops_1", ["nights"])

    assert memory.erase("ops_1").count == 1
    assert {each.id: each for each in memory.export()} == {each.id: each for each in others}
    assert elsewhere.get(twin.id) == twin


def test_every_revision_goes_and_so_does_what_was_superseded_or_has_expired_under_a_hold(stack, tenant, memory):
    hold = memory.hold(subject="ana", case="c-1")
    corrected = memory.remember("Lives in Porto", subject="ana")
    memory.correct(corrected.id, "Lives in Braga")
    superseded = memory.remember("Prefers email", subject="ana", key="contact")
    current = memory.remember("Prefers phone", subject="ana", key="contact")
    expired = memory.remember("Is at the gate", subject="ana")
    expire(memory, expired)
    everything = (corrected, superseded, current, expired)
    assert stored(stack, *everything) == 4

    assert memory.erase("ana").count == 4
    memory.release(hold.id)

    eventually(lambda: stored(stack, *everything) == 0)
    latest = {fact.place(): fact for fact in tenant.facts(topics.RECORDS)}
    assert sum("/bodies/" in key for _, key in latest) == 5
    assert not any(isinstance(fact, Body) for fact in latest.values())


def test_a_late_worker_cannot_derive_from_what_was_forgotten_while_it_paused(memory):
    source = memory.remember("Supplier codename is teal-heron-12")
    memory.forget(source.id)

    assert refusal(memory.remember, "The supplier is a heron", derived_from=[source.id]) is Reason.SOURCE_REVOKED
