"""Every decision and read leaves an entry that says enough, and none says anything about a person."""

import hashlib
import json
import re
from pathlib import Path

import pytest

from tests.auditor.test_exporting import exported
from tests.erasure.support import expire
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Refused
from unremember.events import codec, topics

POLICIES = """
policies:
  - id: support-pii
    applies_to_agents: [support]
    retention_days: 10
    purge_strategy: hard_delete
    refuse_pii: [CREDIT_CARD]
"""
PRIVATE = {
    "subject": "orla-vennick",
    "about": "tam-quillfeather",
    "key": "contact-heron",
    "source": "ticket-teal",
    "thread": "thread-marten",
    "email": "orla@vennick.example",
    "content": "collects sundials",
    "query": "gnomon",
    "metadata": "juniper",
    "idempotency_key": "retry-plover",
    "card": "4111 1111 1111 1111",
}
SUBJECT = PRIVATE["subject"]


def refused(call, *arguments, **fields):
    with pytest.raises(Refused):
        call(*arguments, **fields)


@pytest.fixture(scope="module")
def story(stack):
    """One person's memories, from the first write to their erasure."""
    tenant = Tenant(stack)
    admin, agent = tenant.admin, tenant.client(agent="support", label="bot")
    officer = tenant.client(role="officer", label="kim")
    version = admin.apply_policy(POLICIES, confirm=True).version
    contract = {name: PRIVATE[name] for name in ("subject", "key", "source", "thread")} | {"pipeline": "intake"}
    text = f"{PRIVATE['email']} {PRIVATE['content']}"
    more = {"metadata": {"note": PRIVATE["metadata"]}, "about": [PRIVATE["about"]]}
    fact = agent.remember(text, **contract, **more, idempotency_key=PRIVATE["idempotency_key"])
    refused(agent.remember, f"Card {PRIVATE['card']}", subject=SUBJECT, pipeline="intake")
    refused(agent.correct, SUBJECT.replace("-", ""), "By mistake, a name in place of an id")
    brief = agent.remember("Soon gone", subject=SUBJECT)
    expire(admin, brief)
    agent.recall(PRIVATE["query"], subject=SUBJECT)
    agent.context(PRIVATE["content"], subject=SUBJECT)
    agent.get(fact.id), agent.get(SUBJECT), agent.explain(fact.id), agent.recheck([fact.id, SUBJECT])
    list(agent.list(subject=SUBJECT, thread=PRIVATE["thread"]))
    agent.state.put(PRIVATE["key"], {"step": PRIVATE["content"]})
    agent.state.get(PRIVATE["key"])
    agent.correct(fact.id, f"{text} and clocks"), agent.renew(fact.id)
    refused(agent.erase, SUBJECT)
    refused(officer.release, SUBJECT)
    officer.find(PRIVATE["email"], case="DSR-7"), officer.access(SUBJECT, case="DSR-7"), officer.review()
    list(officer.export(subject=SUBJECT, case="DSR-7"))
    officer.release(officer.hold(subject=SUBJECT, case="LIT-1").id)
    officer.release(officer.restrict(SUBJECT, case="DSR-7").id)
    eventually(
        lambda: any(
            each.action == "purge" and each.memory_id == brief.id
            for each in tenant.facts(topics.AUDIT)
            if each.kind == "audit"
        )
    )
    officer.forget(source=PRIVATE["source"], dry_run=True), officer.forget(SUBJECT)
    receipt = officer.erase(SUBJECT, [PRIVATE["email"]], case="DSR-7")
    refused(agent.remember, text, **contract)
    officer.readmit(SUBJECT, case="DSR-7")
    refused(agent.remember, f"{text} and clocks", subject=SUBJECT)
    admin.revoke_key(agent.token.credential)
    refused(agent.recall, PRIVATE["query"])
    names = {"agent": f"bot ({agent.token.credential})", "officer": f"kim ({officer.token.credential})"}
    ids = {"fact": fact.id, "brief": brief.id, "receipt": receipt.id, "key": agent.token.credential}
    return {"tenant": tenant, "entries": exported(admin)[1], "version": version, **names, **ids}


def one(story, action, **fields):
    found = [each for each in story["entries"] if each.items() >= {"action": action, **fields}.items()]
    assert found, [each for each in story["entries"] if each["action"] == action]
    return found[0]


def terms(story):
    return {
        "policy_ids": ["support-pii"],
        "policy_version": story["version"],
        "strategy": "hard_delete",
        "agent": "support",
        "pipeline": "intake",
    }


@pytest.mark.parametrize("action", ["remember", "correct", "renew"])
def test_a_write_records_the_policy_that_matched(story, action):
    entry = one(story, action, memory_id=story["fact"], initiator=story["agent"], **terms(story))

    assert "EMAIL_ADDRESS" in entry["pii_categories"]
    assert re.fullmatch("[0-9a-f]{32}", entry["checksum"])


def test_a_refused_write_records_why_and_under_which_policy(story):
    by_policy = one(story, "remember", reason="pii_refused", initiator=story["agent"], **terms(story))

    assert "CREDIT_CARD" in by_policy["pii_categories"]
    erased = one(story, "remember", reason="subject_erased", agent="support")
    assert erased["checksum"] == one(story, "remember", memory_id=story["fact"])["checksum"] != by_policy["checksum"]
    one(story, "remember", reason="tombstoned", agent="support")


def test_a_refused_call_is_recorded_whoever_refused_it(story):
    one(story, "erase", reason="forbidden", initiator=story["agent"])
    one(story, "recall", reason="unauthenticated", initiator=story["agent"])
    one(story, "correct", reason="not_found", initiator=story["agent"])


@pytest.mark.parametrize("action", ["recall", "context", "get", "explain", "recheck", "list"])
def test_a_read_records_who_was_given_what(story, action):
    entry = one(story, action, agent="support", initiator=story["agent"])

    assert story["fact"] in entry["memory_ids"]
    assert "support-pii" in entry["policy_ids"]
    assert "EMAIL_ADDRESS" in entry["pii_categories"]


def test_an_officers_reads_record_their_case(story):
    for action in ("access", "export"):
        assert story["fact"] in one(story, action, case="DSR-7", initiator=story["officer"])["memory_ids"]
    one(story, "find", case="DSR-7", count=1)
    one(story, "review", initiator=story["officer"])
    one(story, "values/get", count=1)


def test_an_erasure_is_recorded_down_to_each_tombstone(story):
    asked = {"case": "DSR-7", "initiator": story["officer"], "target": story["receipt"]}

    one(story, "erase", count=1, **asked)
    one(story, "hide", memory_ids=[story["fact"]], **asked)
    purge = one(story, "purge", memory_id=story["fact"], detail="erase, tombstone", **asked, **terms(story))
    assert purge["checksum"] == one(story, "correct", memory_id=story["fact"])["checksum"]
    assert one(story, "purge", memory_id=story["brief"], initiator="system")["detail"].startswith("expiry")


def test_changes_of_rights_and_rules_are_recorded(story):
    one(story, "key_created", target=story["key"], detail="agent", agent="support")
    one(story, "key_revoked", target=story["key"])
    one(story, "policy", policy_ids=["support-pii"], policy_version=story["version"])
    one(story, "release", target=one(story, "hold", case="LIT-1")["target"])
    one(story, "release", target=one(story, "restrict", case="DSR-7")["target"])
    one(story, "readmit", case="DSR-7", count=1)


def test_no_entry_holds_anything_private_or_a_plain_hash_of_it(story):
    on_topic = b"".join(map(codec.encode, story["tenant"].facts(topics.AUDIT)))
    everything = json.dumps(story["entries"]) + on_topic.decode("latin-1")

    assert "DSR-7" in everything
    for text in [*PRIVATE.values(), "vennick", "sundials"]:
        hashes = [hashlib.new(name, text.encode()).hexdigest()[:16] for name in ("md5", "sha1", "sha256")]
        assert [each for each in (text, *hashes) if each in everything] == []


def test_the_manual_explains_every_action_that_occurred(story):
    manual = (Path(__file__).parents[2] / "docs" / "audit.md").read_text(encoding="utf-8")

    assert {each["action"] for each in story["entries"] if f"`{each['action']}`" not in manual} == set()
