"""Exports from the real topic: by the operator, and by an auditor through the gateway."""

import io
import json
from contextlib import contextmanager

import pytest

from tests.support.commands import run, run_json
from tests.support.tenants import Tenant
from unremember.auditor.findings import Tampered
from unremember.auditor.receipts import verify_receipt
from unremember.auditor.verifying import verify
from unremember.client import Refused
from unremember.client.auditing import RemoteTrail
from unremember.model.auditing import LatestEntries, OfTrail, Selection


def exported(client, **request):
    trail, seen = RemoteTrail(client), []
    found = verify(io.BytesIO(b"".join(trail.export(OfTrail(**request)))), trail.public_key(), visit=seen.append)
    return found, seen


def refusal(client, **request):
    with pytest.raises(Refused) as caught:
        exported(client, **request)
    return caught.value.reason


@contextmanager
def stopped(stack, name):
    stack.stop(name)
    try:
        yield
    finally:
        stack.start(name)
        stack.wait_ready()


def test_an_export_holds_all_that_was_just_done_and_itself(tenant, memory):
    auditor = tenant.client(role="auditor", label="kim")
    fact = memory.remember("Prefers email", subject="ana")
    memory.get(fact.id)

    found, seen = exported(auditor)

    assert (found.tenant, found.current) == (tenant.name, True)
    assert [each["action"] for each in seen[-3:]] == ["remember", "get", "audit/export"]
    assert seen[-1]["initiator"] == f"kim ({auditor.token.credential})"
    assert [each["seq"] for each in seen] == [each.seq for each in tenant.audit()]


def test_only_overseers_export_and_only_their_own_tenant(stack, tenant):
    revoked = tenant.client(role="auditor")
    tenant.admin.revoke_key(revoked.token.credential)

    assert refusal(tenant.client(role="agent")) == "forbidden"
    assert refusal(revoked) == "unauthenticated"
    assert refusal(tenant.admin, tenant=Tenant(stack).name) == "forbidden"
    _, seen = exported(tenant.operator, tenant=tenant.name)
    refused = [each.get("reason") for each in seen if each["action"] == "audit/export"]
    assert refused == ["forbidden", "unauthenticated", "forbidden", None]


@pytest.mark.parametrize("name", ["never-created", "_unknown-999"])
def test_a_mistyped_tenant_is_refused_and_gets_no_trail(tenant, name):
    assert [refusal(tenant.operator, tenant=name) for _ in range(2)] == ["not_found"] * 2


def test_show_gives_the_latest_entries_that_match(tenant, memory):
    ids = [memory.remember(f"Fact {number}", agent="ab"[number % 2]).id for number in range(6)]

    shown = RemoteTrail(memory).show(LatestEntries(where=Selection(agent=["a"]), limit=2))

    assert [each["memory_id"] for each in shown.entries] == [ids[2], ids[4]]
    assert RemoteTrail(memory).show(LatestEntries(limit=1)).entries[0]["action"] == "audit/show"


@pytest.mark.long
def test_downloads_that_are_abandoned_leave_room_for_others(tenant, memory):
    memory.remember_many({"content": {"n": number}, "type": "checkpoint"} for number in range(300))
    for attempt in range(8):
        download = RemoteTrail(memory).export(OfTrail(wait=0 if attempt else 15))
        next(download)
        download.close()

    assert exported(memory)[0].entries > 300


def test_a_receipt_verifies_on_its_own_and_no_field_of_it_can_change(memory):
    receipt = memory.forget(memory.remember("Prefers email", subject="ana").id).model_dump(mode="json")
    key = RemoteTrail(memory).public_key()

    assert verify_receipt(json.dumps(receipt, indent=2, sort_keys=True), key)["count"] == 1
    for name in [*receipt, "added"]:
        with pytest.raises(Tampered):
            verify_receipt(json.dumps(receipt | {name: "changed"}), key)
    with pytest.raises(ValueError, match="twice"):
        verify_receipt('{"stage": "complete", ' + json.dumps(receipt)[1:], key)


def test_an_auditor_works_from_the_command_line_and_verifies_without_a_stack(stack, tenant, memory, tmp_path):
    nowhere = {"UNREMEMBER_HOME": str(tmp_path / "nowhere")}
    auditor = tenant.environment(tenant.client(role="auditor")) | nowhere
    bundle, kept, receipt = tmp_path / "audit.jsonl", tmp_path / "kept", tmp_path / "receipt.json"
    key = run(auditor, "audit", "key").stdout
    kept.write_text(run({"UNREMEMBER_HOME": str(stack.home)}, "audit", "checkpoint", "--tenant", tenant.name).stdout)
    fact = memory.remember("Prefers email", subject="ana", agent="planner")
    receipt.write_text(memory.forget(fact.id).model_dump_json())

    assert run_json(auditor, "audit", "export", "--out", bundle, "--action", "remember")["selected"] == 1

    check = ["audit", "verify", bundle, "--public-key", key, "--checkpoint", kept]
    found = run_json(nowhere, *check, "--csv", tmp_path / "audit.csv", "--action", "remember")
    assert (found["verified"], found["selected"], len(found["extends"])) == (True, 1, 1)
    assert run_json(nowhere, "audit", "verify", receipt, "--public-key", key)["receipt"]["count"] == 1
    seq = next(each.seq for each in tenant.audit() if each.action == "remember")
    bundle.write_bytes(bundle.read_bytes().replace(b"planner", b"someone", 1))
    done = run(nowhere, *check, "--json")
    assert (done.returncode, json.loads(done.stdout)["first_entry"]) == (1, seq)
    assert f"entry {seq} was edited" in done.stderr


def test_with_postgres_down_an_export_reaches_the_last_checkpoint_and_says_so(stack, tenant, memory, tmp_path):
    auditor, revoked = tenant.client(role="auditor"), tenant.client(role="auditor")
    memory.revoke_key(revoked.token.credential)
    size = RemoteTrail(auditor).checkpoint(OfTrail()).size
    operator = {"UNREMEMBER_HOME": str(stack.home)}

    with stopped(stack, "postgres"):
        found, _ = exported(auditor)
        done = run(operator, "audit", "export", "--tenant", tenant.name, "--out", tmp_path / "a", "--wait", 1, "--json")
        assert refusal(revoked) == "unauthenticated"

    assert (found.entries, found.current) == (size, False)
    assert (done.returncode, json.loads(done.stdout)["entries"]) == (0, size)
    assert "ends at the last checkpoint" in done.stderr
    exports = [(each.initiator, each.reason) for each in tenant.audit() if each.action == "audit/export"]
    assert exports == [
        (auditor.token.credential, None),
        ("operator", None),
        (revoked.token.credential, "unauthenticated"),
    ]
