"""One bad night: a backup, much more work, and then nothing left but the vault and the keyring."""

import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.recovery.disasters import carry_over, command, ever_written, files, moved, refusal, until_mirrored
from tests.support.commands import run_json
from tests.support.files import flush, holders
from tests.support.stack import started
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Memory, Refused
from unremember.events import topics
from unremember.events.facts import SharedValue
from unremember.local.stack import POLICY_FILE, LocalStack
from unremember.model.keyring import Keyring

SHORTER = """
policies:
  - {id: brief, applies_to_agents: [scout], memory_types: [semantic], retention_days: 10, purge_strategy: hard_delete}
  - {id: rest, applies_to_agents: ["*"], memory_types: [semantic, shared_state], retention_days: 400}
"""


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    n = SimpleNamespace(folder=folder, old=LocalStack(folder / "old"), stack=LocalStack(folder / "new"))
    with started(n.old):
        tenant = Tenant(n.old)
        _before_the_backup(n, tenant, tenant.admin)
        n.backup = command(n.old, "backup")["id"]
        _after_the_backup(n, tenant, tenant.admin)
        n.key = run_json(tenant.environment(), "audit", "key")["public_key"]
        run_json(tenant.environment(), "audit", "export", "--out", folder / "before.jsonl")
        until_mirrored(tenant.admin)
    carry_over(n.old.home, n.stack.home)
    try:
        n.said = command(n.stack, "restore", n.backup)
        n.tenant = moved(tenant, n.stack)
        n.memory, n.written = n.tenant.admin, ever_written(n.stack)
        yield n
    finally:
        n.stack.down()


def _before_the_backup(n, tenant, memory):
    policies = n.old.home / POLICY_FILE
    policies.write_text(policies.read_text().replace("receipt_days: 90", "receipt_days: 91"))
    eventually(lambda: memory.policies()[0].version == 2)
    n.bystander = memory.remember("Likes green tea", subject="ana", metadata={"table": 7})
    n.forgotten = memory.remember("Codename teal-heron", subject="ana")
    n.derived = memory.remember("Summary ochre-lynx", subject="ana", derived_from=[n.forgotten.id])
    n.erased = memory.remember("Owes for slate-finch", subject="bo")
    n.held = memory.remember("Evidence umber-stoat", subject="cy")
    n.held_later = memory.remember("Evidence coral-wren", subject="di")
    n.gone_before_hold = memory.remember("Gossip sepia-vole", subject="di")
    n.restricted = memory.remember("Disputes a bill", subject="ed")
    n.corrected = memory.remember("Lives on the first floor", subject="ana")
    n.purged_old = memory.remember("Has indigo-newt fever", subject="ana")
    n.superseded = memory.remember("Prefers email", subject="ana", key="contact")
    n.shortened = memory.remember("The ridge is passable", agent="scout")
    n.heir = memory.remember("Take the ridge", derived_from=[n.shortened.id])
    n.renewed = memory.remember("The gate code changes monthly", ttl=timedelta(days=1))
    memory.remember("Said aloud russet-crane", subject="ana", type="transcript")
    for key, value in {"plan": "north", "route": "amber-pike", "motto": "jade-moth"}.items():
        memory.state.put(key, value)
    n.hold = memory.hold(subject="cy", case="suit-1")
    n.kept = memory.erase("cy")
    n.leaver = tenant.client(role="agent")


def _after_the_backup(n, tenant, memory):
    n.receipt = memory.forget(n.forgotten.id)
    memory.erase("bo")
    memory.forget(n.gone_before_hold.id)
    memory.hold(subject="di", case="suit-2")
    memory.forget(n.held_later.id)
    memory.restrict("ed")
    memory.correct(n.corrected.id, "Lives on the third floor")
    memory.correct(n.purged_old.id, "Is well", purge_old=True)
    memory.remember("Prefers phone", subject="ana", key="contact")
    memory.state.put("route", "south")
    memory.state.delete("motto")
    n.renewed = memory.renew(n.renewed.id, ttl=timedelta(days=5))
    memory.apply_policy(SHORTER, confirm=True)
    n.shortened = memory.get(n.shortened.id)
    n.lost = memory.remember("Bought a bicycle", subject="ana", idempotency_key="bicycle")
    memory.forget(memory.remember("Rumour about the merger", idempotency_key="rumour").id)
    memory.revoke_key(n.leaver.token.credential)
    n.newcomer = tenant.client(role="agent")


def reason_of(call):
    with pytest.raises(Refused) as refused:
        call()
    return refused.value.reason


def test_what_nobody_touched_comes_back_exactly_and_can_be_recalled(night):
    assert night.memory.get(night.bystander.id) == night.bystander
    assert night.memory.recall("what does she drink?", subject="ana")[0].id == night.bystander.id


def test_what_was_forgotten_since_is_not_served_and_reaches_no_file(night):
    gone = (night.forgotten, night.derived, night.erased, night.gone_before_hold, night.purged_old)
    assert [night.memory.get(each.id) for each in gone] == [None] * len(gone)
    words = [b"teal-heron", b"ochre-lynx", b"slate-finch", b"sepia-vole", b"indigo-newt", b"amber-pike", b"jade-moth"]
    flush(night.stack)
    assert holders(night.stack.home, [b"green tea", *words]).keys() == {b"green tea"}


def test_a_backup_holds_no_transcript(night):
    assert b"green tea" in night.written
    assert b"russet-crane" not in night.written


def test_what_a_hold_keeps_survives_hidden_until_its_release(night):
    memory = night.memory
    assert [memory.get(each.id) for each in (night.held, night.held_later, night.restricted)] == [None] * 3
    assert all(word in night.written for word in (b"umber-stoat", b"coral-wren", b"Disputes a bill"))
    receipt = memory.receipt(night.kept.id)
    assert (receipt.stage, [(each.case, each.count) for each in receipt.held]) == ("hidden", [("suit-1", 1)])

    memory.release(night.hold.id)

    eventually(lambda: memory.receipt(night.kept.id).stage == "removed")


def test_erasures_tombstones_and_credentials_are_as_they_were_last(night):
    memory, url = night.memory, night.memory.url
    assert reason_of(lambda: memory.remember("Is back", subject="bo")) == "subject_erased"
    assert reason_of(lambda: memory.remember("Codename teal-heron", subject="ana")) == "tombstoned"
    assert reason_of(lambda: memory.remember("Rumour about the merger")) == "tombstoned"
    assert reason_of(lambda: Memory(url, night.leaver.token.text).recall("tea")) == "unauthenticated"
    assert Memory(url, night.newcomer.token.text).get(night.bystander.id) is not None
    assert memory.receipt(night.receipt.id).count == 2


def test_a_value_known_to_be_outdated_is_not_served_as_current(night):
    memory = night.memory
    assert [memory.get(night.corrected.id), memory.get(night.superseded.id), memory.state.get("route")] == [None] * 3
    assert night.corrected.id in [each.id for each in memory.list(subject="ana", status="stale")]

    memory.correct(night.corrected.id, "Lives on the third floor")

    assert memory.get(night.corrected.id).content == "Lives on the third floor"


def test_deadlines_are_those_of_the_latest_policies_and_renewals(night):
    memory = night.memory
    assert night.shortened.expires_at < night.heir.expires_at
    assert memory.get(night.shortened.id).expires_at == night.shortened.expires_at
    assert memory.get(night.heir.id).expires_at == night.shortened.expires_at
    assert memory.get(night.renewed.id).expires_at == night.renewed.expires_at
    assert "receipt_days: 91" in (night.stack.home / POLICY_FILE).read_text()


def test_shared_state_is_published_again(night):
    values = night.tenant.facts(topics.shared(night.tenant.name))
    assert {(each.key, each.content) for each in values if isinstance(each, SharedValue)} == {("plan", "north")}


def test_the_lost_interval_is_said_and_recorded(night):
    lost = night.said["lost"]
    assert (night.said["generation"], lost["memories"]) == (2, 2)
    assert lost["since"] < night.lost.recorded_at.isoformat() < lost["recorded_until"] < lost["until"]
    [entry] = [each for each in night.tenant.audit() if each.action == "restore"]
    assert (entry.target, entry.count) == (night.backup, 2)
    assert "lost from 20" in entry.detail


def test_a_lost_write_can_be_sent_again_and_a_forgotten_one_cannot(night):
    memory = night.memory
    assert memory.get(night.lost.id) is None
    assert memory.remember("Bought a bicycle", subject="ana", idempotency_key="bicycle").id == night.lost.id
    assert reason_of(lambda: memory.remember("Rumour about the merger", idempotency_key="rumour")) == "gone"


def test_the_audit_trail_goes_on_from_a_checkpoint_that_the_auditor_kept(night):
    environment, bundle = night.tenant.environment(), night.folder / "after.jsonl"
    run_json(environment, "audit", "export", "--out", bundle)
    earlier = ("--checkpoint", night.folder / "before.jsonl")
    assert run_json(environment, "audit", "verify", bundle, "--public-key", night.key, *earlier)["verified"]


def _flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def _largest(folder):
    return max(folder.rglob("*.sealed"), key=lambda path: path.stat().st_size)


def _other_keyring(home):
    (home / "keyring.json").write_text(Keyring.generate().dump())


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda home: _flip(_largest(home / "vault/backups")), "damaged"),
        (lambda home: _largest(home / "vault/backups").unlink(), "damaged"),
        (_other_keyring, "made with the keyring"),
        (lambda home: shutil.rmtree(home / "vault/mirror"), "lacks the ledger"),
        (lambda home: _largest(home / "vault/mirror").unlink(), "ledger is missing"),
        (lambda home: shutil.rmtree(_largest(home / "vault/mirror").parent), "ledger is missing"),
        (lambda home: _flip(_largest(home / "vault/mirror")), "damaged"),
    ],
)
def test_a_vault_or_keyring_that_will_not_do_is_refused_before_anything_starts(night, tmp_path, harm, said):
    carry_over(night.old.home, tmp_path)
    harm(tmp_path)
    before = files(tmp_path)

    code, message = refusal(LocalStack(tmp_path), "restore", night.backup, "--yes")

    assert (code, said in message) == (6, True), message
    assert files(tmp_path) == before


def test_newer_data_is_not_replaced_without_confirmation(night):
    newer = night.memory.remember("Written after the restore")

    code, message = refusal(night.stack, "restore", night.backup)

    assert (code, "--yes" in message) == (5, True)
    assert night.memory.get(newer.id) == newer
