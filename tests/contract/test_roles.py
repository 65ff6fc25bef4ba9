"""Who may call what, and on which memories."""

import pytest
import urllib3
from pydantic_core import to_json

import unremember.gateway.handlers  # noqa: F401
from tests.contract.reads import refusal, served
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Pending
from unremember.gateway.call import HANDLERS
from unremember.model import auditing

OPERATIONS = {name: operation for name, (operation, _) in HANDLERS.items()}
OPERATIONS |= {each.name: each for each in (auditing.EXPORT, auditing.CHECKPOINT, auditing.SHOW)}

READ = "recall context get list recheck explain values/get watch"
WRITE = "remember remember_many correct values/delete outcome import/preview"
OWN = "forget renew changes copies/register copies/confirm copies/retire"
OVERSEE = """receipts holds/list keys/list policies/list copies/list audit/export audit/checkpoint audit/show
    oversight/me oversight/history oversight/sheet oversight/sums oversight/census oversight/requests
    oversight/trail oversight/sign-out"""
OFFICE = """erase readmit find access export offboard holds/place holds/restrict holds/release holds/review
    oversight/person oversight/memories"""
REVIEW = "review oversight/conflicts oversight/me oversight/sign-out"
ALLOWED = {
    role: {"receipt", "keys/self", *names.split()}
    for role, names in {
        "agent": f"{READ} {WRITE} {OWN} resolve turns/mark",
        "person": f"{READ} {OWN} resolve",
        "maintainer": f"{READ} {WRITE} {OWN} {REVIEW} resolve",
        "officer": f"{OFFICE} {OVERSEE} {OWN} {REVIEW}",
        "auditor": OVERSEE,
        "admin": f"{READ} {WRITE} {OFFICE} {OVERSEE} {OWN} {REVIEW} resolve turns/mark"
        " keys/create keys/revoke policies/apply",
    }.items()
}
#: A value for each field that some request needs. None of them names anything that exists.
SAMPLES = {"content": "A note", "query": "note", "items": [], "id": "none", "ids": ["none"], "keys": ["none"]}
SAMPLES |= {"subject": "nobody", "identifier": "nobody", "case": "c1", "stage": "extracting", "text": "policies: []"}
SAMPLES |= {"cursor": 0}


def post(client, operation, samples=SAMPLES):
    fields = operation.request.model_fields
    body = {name: samples.get(name, "none") for name, field in fields.items() if field.is_required()}
    body |= {name: samples[name] for name in ("ids",) if name in fields}
    body |= {"timeout": 0} if operation.name == "outcome" else {}  # It would wait for a write that was never sent.
    headers = {"Authorization": f"Bearer {client.token.text}", "Content-Type": "application/json"}
    return urllib3.request("POST", client.url + operation.path, body=to_json(body), headers=headers, timeout=60)


def client_of(tenant, role):
    return tenant.client(role=role, **({"subjects": ["ana"]} if role == "person" else {}))


@pytest.mark.parametrize("role", ALLOWED)
def test_each_role_may_call_exactly_its_operations_and_each_refusal_is_audited(tenant, role):
    client = client_of(tenant, role)

    answers = {name: post(client, OPERATIONS[name]) for name in OPERATIONS}

    forbidden = {name for name, answer in answers.items() if answer.status == 403}
    assert answers.keys() - forbidden == ALLOWED[role]
    assert {answer.json()["reason"] for answer in answers.values() if answer.status != 200} <= {
        "forbidden",
        "not_found",
        "pending",
    }
    assert {each.action for each in tenant.audit() if each.reason == "forbidden"} == forbidden


def test_no_operation_gives_an_auditor_content_or_a_persons_name(tenant, memory):
    names = {"subject": "zq-person", "key": "zq-key", "source": "zq-source", "thread": "zq-thread"}
    fact, gone = (memory.remember(f"zq-text {at}", metadata={"zq-name": "zq-value"}, **names) for at in range(2))
    memory.state.put("zq-plan", "zq-state")
    memory.recall("zq-query", subject="zq-person")
    memory.hold(subject="zq-person", case="c1")
    receipt, auditor = memory.forget(gone.id), tenant.client(role="auditor")
    real = SAMPLES | {"ids": [fact.id], "keys": ["zq-plan"], "subject": "zq-person", "identifier": "zq-person"}

    answers = [
        post(auditor, operation, real | {"id": id}) for operation in OPERATIONS.values() for id in (fact.id, receipt.id)
    ]

    assert b"zq-text" in post(memory, OPERATIONS["access"], real).data
    assert any(fact.id.encode() in answer.data for answer in answers)
    assert [answer.url for answer in answers if b"zq-" in answer.data or answer.status >= 500] == []


def test_a_revoked_credential_can_call_nothing(tenant, memory):
    admin = tenant.client(role="admin")

    memory.revoke_key(admin.token.credential)

    assert {post(admin, OPERATIONS[name]).status for name in ALLOWED["admin"]} == {401}


def test_a_revoked_credentials_queued_writes_are_refused(stack, tenant, memory):
    revoked, other = tenant.client(), tenant.client()
    stack.stop("tagger")
    try:
        for client, text in ((revoked, "Queued by the revoked"), (other, "Queued by another")):
            with pytest.raises(Pending):
                client.remember(text, subject="ana", timeout=0)
        memory.revoke_key(revoked.token.credential)
    finally:
        stack.start("tagger")
        stack.wait_ready()

    assert eventually(lambda: served(memory, subject="ana"), 90) == {"Queued by another"}
    assert [each.reason for each in tenant.audit() if each.action == "remember"] == ["unauthenticated", None]


def test_an_agent_stays_within_its_subjects_purposes_origin_and_name(tenant, memory):
    agent = tenant.client(subjects=["ana"], purposes=["support"], origin="tool_output", agent="helper")
    sales = memory.remember("Might upgrade", subject="ana", purpose="sales")
    memory.remember("Refunds take a week", purpose="support")

    own = agent.remember("Asked for a refund", subject="ana")

    assert (own.purpose, own.origin, own.agent) == ("support", "tool_output", "helper")
    assert served(agent, subject="ana") == {"Asked for a refund", "Refunds take a week"}
    assert (agent.get(sales.id), refusal(agent.explain, sales.id)) == (None, "not_found")
    for beyond in ({"subject": "ben"}, {"subject": "ana", "purpose": "sales"}, {"subject": "ana", "agent": "boss"}):
        assert refusal(agent.remember, "Note", **beyond) == refusal(agent.recall, "note", **beyond) == "forbidden"
    assert refusal(agent.remember, "For everyone") == refusal(agent.recall, "note", all_subjects=True) == "forbidden"
    assert refusal(agent.remember, "Note", subject="ana", origin="agent_inference") == "origin_too_high"


def test_reading_across_people_takes_the_right_and_the_context_says_whose_each_line_is(tenant, memory):
    memory.remember_many({"content": "Prefers email", "subject": name} for name in ("ana", "ben"))

    packed = tenant.client(all_subjects=True).context("who prefers email?", all_subjects=True)

    assert refusal(tenant.client().recall, "email", all_subjects=True) == "forbidden"
    assert '"subject": "ana"' in packed.text
    assert '"subject": "ben"' in packed.text


@pytest.mark.parametrize(
    ("role", "reads", "renews", "forgets"),
    [
        ("agent", "ana ben shared", "", ""),
        ("person", "ana", "ana", "ana"),
        ("maintainer", "shared", "shared", "shared"),
        ("officer", "", "shared", "ana ben shared"),
        ("admin", "ana ben shared", "ana ben shared", "ana ben shared"),
    ],
)
def test_each_role_reaches_only_its_share_of_what_another_agent_wrote(tenant, role, reads, renews, forgets):
    writer, client = tenant.client(), client_of(tenant, role)
    items = [{"content": name, "subject": name, "source": "crm"} for name in ("ana", "ben")]
    written = writer.remember_many([*items, {"content": "shared", "source": "crm"}])

    def reached(name):
        answers = {each.content: post(client, OPERATIONS[name], {"id": each.id}) for each in written}
        return " ".join(text for text, answer in answers.items() if answer.status == 200 and answer.json())

    assert (reached("get"), reached("explain"), reached("renew")) == (reads, reads, renews)
    client.forget(source="crm")
    assert " ".join(each.content for each in written if writer.get(each.id) is None) == forgets


def test_a_write_only_credential_learns_no_text_and_a_read_only_one_changes_none(tenant, memory):
    fact, reader = memory.remember("Deploys are frozen", key="deploys"), tenant.client(access="read")

    for writer in (tenant.client(access="write"), tenant.client(role="maintainer", access="write")):
        assert {refusal(call, fact.id) for call in (writer.get, writer.renew, writer.resolve)} == {"forbidden"}
        assert refusal(writer.correct, fact.id, "Thawed") == "forbidden"
        assert writer.renew(writer.remember(f"By {writer.token.credential}").id).revision == 1
    assert refusal(reader.remember, "Note") == refusal(reader.forget, fact.id) == "forbidden"
    assert reader.get(fact.id) == fact


def test_a_tenants_admin_has_no_say_in_another_tenant(stack, memory):
    other = Tenant(stack)
    fact = other.admin.remember("Deploys are frozen")

    assert (memory.get(fact.id), memory.forget(fact.id).count) == (None, 0)
    assert refusal(memory.create_key, tenant=other.name) == refusal(memory.keys, tenant=other.name) == "forbidden"
    assert refusal(memory.apply_policy, "policies: []", tenant=other.name) == "forbidden"
    assert refusal(memory.revoke_key, other.admin.token.credential) == "not_found"
    assert other.admin.get(fact.id) == fact
