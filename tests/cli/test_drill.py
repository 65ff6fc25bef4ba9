import json

import pytest

from tests.support.commands import run, run_json
from tests.support.tenants import Tenant, operator_of
from unremember.cli.proving.drill import TENANT
from unremember.cli.proving.traces import Stores, files_holding
from unremember.client import Memory


@pytest.fixture(scope="module")
def drilled(stack, tmp_path_factory):
    bystander = Tenant(stack)
    bystander.admin.remember("Prefers email", subject="ana")
    before = bystander.audit()
    out = tmp_path_factory.mktemp("drill") / "record.txt"
    report = run_json({"UNREMEMBER_HOME": str(stack.home)}, "drill", "--out", out)
    return out, report, [each.action for each in bystander.audit()[len(before) :]]


def verify(file, key):
    return run({"UNREMEMBER_HOME": str(file.parent)}, "drill", "--verify", file, "--public-key", key, "--json")


def test_a_drill_passes_touches_no_other_tenant_and_leaves_nothing_usable(stack, drilled):
    _, report, elsewhere = drilled
    operator = operator_of(stack)

    assert {each["chapter"] for each in report["checks"] if each["holds"]} >= {"Forgetting", "Expiry", "Offboarding"}
    assert elsewhere == ["readmit"]  # The test's own, in reading the trail.
    assert all(key.revoked_at for key in operator.keys(tenant=TENANT))
    key = operator.create_key(tenant=TENANT, role="officer")
    assert list(Memory(operator.url, key.token).export()) == []
    operator.revoke_key(key.id, tenant=TENANT)


def test_its_record_verifies_with_the_public_key_alone_until_it_is_changed(drilled, tmp_path):
    out, report, _ = drilled
    (forged := tmp_path / "forged.txt").write_text(out.read_text().replace("Backups", "Nothing"))

    genuine, changed = verify(out, report["public_key"]), verify(forged, report["public_key"])

    assert (genuine.returncode, json.loads(genuine.stdout)["checks"]) == (0, report["checks"])
    assert (changed.returncode, json.loads(changed.stdout)["verified"]) == (1, False)


def test_the_search_finds_a_word_that_a_hold_keeps_although_no_read_serves_it(stack, tenant, memory):
    stores = Stores(stack.settings(), tenant.name)
    held = memory.remember("Keeps a pet axolotl", subject="ana")
    memory.hold(subject="ana", case="c1")
    memory.forget(held.id)

    assert stores.holding("axolotl") >= {"topic records", "table bodies"}


def test_the_search_of_files_finds_a_word_across_the_edge_of_a_read(tmp_path):
    (tmp_path / "segment").write_bytes(b"\0" * (2**20 - 3) + b"axolotl")

    assert [path.name for path in files_holding(tmp_path, "axolotl")] == ["segment"]


@pytest.mark.long
def test_a_drill_fails_and_signs_that_when_the_janitor_is_not_running(stack, tmp_path):
    out = tmp_path / "record.txt"
    stack.stop("janitor")
    try:
        done = run({"UNREMEMBER_HOME": str(stack.home)}, "drill", "--out", out, "--timeout", 1, "--json")
    finally:
        stack.start("janitor")
        stack.wait_ready()

    checked = json.loads(verify(out, json.loads(done.stdout)["public_key"]).stdout)
    assert (done.returncode, checked["verified"], checked["passed"]) == (1, True, False)
    assert "The receipt reaches `removed`" in [each["claim"] for each in checked["checks"] if not each["holds"]]


@pytest.mark.long
def test_a_drill_with_a_scrub_finds_no_word_in_the_brokers_files(stack, tmp_path):
    report = run_json({"UNREMEMBER_HOME": str(stack.home)}, "drill", "--scrub", "--out", tmp_path / "record.txt")

    assert "The broker's files" not in report["not_checked"]
    assert set(report["receipts"].values()) <= {"scrubbed", "complete"}
