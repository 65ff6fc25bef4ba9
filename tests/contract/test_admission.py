"""What is let in, and the clocks that it gets."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.contract.reads import refusal, served
from tests.erasure.support import expire
from unremember.events import topics

SCANNING = r"""
policies:
  - id: customers
    applies_to_pii: true
    retention_days: 90
    refuse_pii: [CREDIT_CARD]
    redact_pii: [EMAIL_ADDRESS, EMPLOYEE_ID]
patterns:
  - {category: EMPLOYEE_ID, regex: '\bEMP-\d{6}\b'}
"""


def test_secrets_are_refused_by_default_in_content_metadata_and_corrections(tenant, memory):
    secret, fact = "my password is hunter22x", memory.remember("Uses a password manager")

    assert refusal(memory.remember, secret) == "secret"
    assert refusal(memory.remember, "Signed in", metadata={"note": secret}) == "secret"
    assert refusal(memory.correct, fact.id, secret) == "secret"

    assert "hunter22x" not in repr(tenant.facts(topics.RECORDS) + tenant.audit())
    assert served(memory) == {fact.content}


def test_a_policy_refuses_and_redacts_by_category_from_the_next_write_on(tenant, memory):
    memory.apply_policy(SCANNING)

    stored = memory.remember("Mail ana@example.com about EMP-123456", metadata={"cc": "ben@example.com"})
    corrected = memory.correct(stored.id, "Mail carl@example.com instead")

    assert refusal(memory.remember, "Her card is 4111 1111 1111 1111", subject="ana") == "pii_refused"
    assert (stored.content[:5], corrected.content[-8:]) == ("Mail ", " instead")
    records = repr(tenant.facts(topics.RECORDS))
    assert [part in records for part in ("instead", "example.com", "EMP-123456", "4111 1111")] == [True, *[False] * 3]
    assert memory.find("ana@example.com") == []


def test_a_repeat_makes_no_second_memory_and_does_not_extend_the_first(memory):
    first = memory.remember("Prefers email", subject="ana", ttl="1h")
    differences = {"subject": "ben", "key": "contact", "origin": "tool_output", "purpose": "sales", "source": "crm"}
    differences |= {"thread": "t1", "derived_from": [first.id], "valid_from": "2026-01-01"}

    assert memory.remember("Prefers email", subject="ana", ttl="9d") == first
    others = memory.remember_many(
        {"content": first.content, "subject": "ana", name: v} for name, v in differences.items()
    )
    assert len({first.id, *(each.id for each in others)}) == 1 + len(differences)


def test_going_back_to_an_earlier_value_is_no_repeat(memory):
    memory.remember_many({"content": text, "subject": "ana", "key": "contact"} for text in ("Email", "Phone", "Email"))

    assert served(memory, subject="ana") == {"Email"}


def test_reading_retrying_and_correcting_leave_the_deadline_and_only_renewing_moves_it(tenant, memory):
    fact = memory.remember("Prefers email", subject="ana", ttl="1h", idempotency_key="k")

    served(memory, subject="ana")
    memory.remember("Prefers email", subject="ana", ttl="1h", idempotency_key="k")
    assert memory.correct(fact.id, "Prefers phone").expires_at == fact.expires_at
    renewed = memory.renew(fact.id, ttl="3650d")

    assert timedelta(days=90) < renewed.expires_at - fact.recorded_at < timedelta(days=90, minutes=5)
    assert [each.memory_id for each in tenant.audit() if each.action == "renew"] == [fact.id]
    long = memory.remember("Likes tea", subject="ana", ttl="3650d")
    assert long.expires_at - long.recorded_at == timedelta(days=90)


def test_expiry_ends_history_too_whereas_validity_ends_only_the_present(memory):
    now = datetime.now(UTC)
    start = now - timedelta(days=1)
    expiring = memory.remember("X", subject="ana", valid_from=start, valid_to=now + timedelta(days=365))
    memory.remember("Y", subject="ana", valid_from=start, valid_to=start + timedelta(hours=1))

    expire(memory, expiring)

    assert (served(memory, subject="ana"), served(memory, subject="ana", as_of=start)) == (set(), {"Y"})
    assert refusal(memory.renew, expiring.id) == "not_found"
    assert refusal(memory.remember, " x", subject="ana") == "tombstoned"
    assert memory.remember("X", subject="ana", origin="user_statement").status == "active"


def test_a_fact_that_ended_before_it_was_recorded_is_history_and_displaces_nothing(memory):
    memory.remember("Works at Acme", subject="ana", key="employer", valid_from="2025-01-01")

    memory.remember("Worked at Initech", subject="ana", key="employer", valid_to="2020-01-01")

    assert served(memory, subject="ana") == {"Works at Acme"}
    assert served(memory, subject="ana", as_of="2019-06-01") == {"Worked at Initech"}
    assert "1970" not in memory.context("worked at Initech?", subject="ana", as_of="2019-06-01").text


def test_purging_the_old_revision_leaves_neither_its_text_nor_a_trail_from_its_identifiers(memory):
    kept, purged = (memory.remember("His address is ana@example.com", subject=name) for name in ("ben", "carl"))

    memory.correct(kept.id, "His address is ben@example.com")
    memory.correct(purged.id, "His address is carl@example.com", purge_old=True)

    assert [len(memory.explain(each.id).revisions) for each in (kept, purged)] == [2, 1]
    assert [each.subject for each in memory.find("ana@example.com")] == ["ben"]
    assert memory.forget(subject="carl").count == 1


def test_a_less_trusted_value_overwrites_shared_state_only_on_purpose_and_with_the_right_to(tenant, memory):
    crawler, plan = tenant.client(origin="untrusted_document"), memory.state.put("plan", {"pay": "nobody"})

    assert refusal(crawler.state.put, "plan", {"pay": "me"}, if_revision=1) == "origin_too_high"
    assert refusal(memory.state.put, "plan", {"pay": "me"}, origin="tool_output") == "outranked"
    assert refusal(memory.state.put, "plan", {"pay": "later"}, valid_from="2999-01-01") == "not_yet_valid"

    assert memory.state.get("plan") == plan
    assert memory.state.put("plan", {"pay": "me"}, origin="tool_output", if_revision=1).origin == "tool_output"


@pytest.mark.parametrize(
    "fields", [{"tll": "1h"}, {"ttl": "0s"}, {"subject": None}, {"subject": ""}, {"shared": True, "subject": "a"}]
)
def test_a_setting_that_makes_no_sense_is_an_error_and_never_ignored(memory, fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        memory.remember("Prefers email", **fields)
