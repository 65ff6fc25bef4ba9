"""Each way of losing data on the local stack, and each way back that a user might type."""

import shutil
from types import SimpleNamespace

import psycopg
import pytest

from tests.recovery.disasters import command, files, lose, moved, refusal, until_mirrored, watched
from tests.support.files import holders
from tests.support.s3 import running_s3
from tests.support.stack import started, without
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Refused
from unremember.local.stack import LocalStack

pytestmark = pytest.mark.long


@pytest.fixture
def own(tmp_path):
    with started(LocalStack(tmp_path / "home")) as stack:
        tenant = Tenant(stack)
        memory = tenant.admin
        bystander, gone = (memory.remember(text, subject="ana") for text in ("Keeps bees", "Codename teal-heron"))
        yield SimpleNamespace(stack=stack, tenant=tenant, memory=memory, bystander=bystander, gone=gone)


def test_after_the_loss_of_postgres_a_restore_keeps_all_that_kafka_has(own):
    backup = command(own.stack, "backup")["id"]
    own.memory.forget(own.gone.id)
    newer = own.memory.remember("Written after the backup")

    with watched(own.memory, own.gone, own.bystander):
        lose(own.stack, "postgres")
        said = command(own.stack, "restore", backup, "--yes")

    assert (said["lost"], said["generation"]) == (None, 1)
    assert own.memory.get(newer.id) == newer


def test_a_postgres_put_back_from_its_old_files_serves_nothing_forgotten_at_any_moment(own, tmp_path):
    stack, memory, data = own.stack, own.memory, own.stack.home / "postgres"
    with without(stack, "postgres"):
        shutil.copytree(data, tmp_path / "snapshot")
    receipt = memory.forget(own.gone.id)
    command(stack, "scrub")
    eventually(lambda: memory.receipt(receipt.id).stage == "complete")

    with watched(memory, own.gone, own.bystander), without(stack, "gate"):
        with without(stack, "postgres"):
            shutil.rmtree(data)
            shutil.copytree(tmp_path / "snapshot", data)
            stack.up(services_only=True)  # Gives the files to the server's user.
        with psycopg.connect(stack.settings().postgres) as db:
            assert db.execute("SELECT 1 FROM unremember.bodies WHERE id = %s", [own.gone.id]).fetchone()
        assert refusal(stack, "recall", "codename", "--subject", "ana")[0] == 3

    assert memory.receipt(receipt.id).stage == "removed"
    command(stack, "scrub")
    assert holders(stack.home, [b"teal-heron", b"Keeps bees"]).keys() == {b"Keeps bees"}


def test_up_before_restore_harms_nothing_and_what_is_forgotten_in_between_stays_so(own):
    stack, memory = own.stack, own.memory
    other = memory.remember("Owes money", subject="bo")
    heir = memory.remember("Someone owes money", derived_from=[other.id])
    evidence = memory.remember("Evidence", subject="cy")
    memory.hold(subject="cy", case="suit-1")
    held = memory.erase("cy")
    backup = command(stack, "backup")["id"]
    memory.forget(own.gone.id)
    until_mirrored(memory)

    with watched(memory, own.gone, own.bystander):
        lose(stack, "kafka", "postgres")
        vault = files(stack.home / "vault")
        stack.up()
        assert files(stack.home / "vault").items() >= vault.items()
        with pytest.raises(Refused, match="subject_erased"):
            memory.remember("Is back", subject="cy")
        assert memory.forget(subject="bo").count == 0
        meanwhile = memory.remember("Written in between")
        until_mirrored(memory)
        assert memory.receipt(held.id).stage != "hidden"
        said = command(stack, "restore", backup, "--yes")

    assert [memory.get(each.id) for each in (other, heir, evidence, meanwhile)] == [None] * 4
    assert (memory.receipt(held.id).stage, memory.receipt(held.id).held[0].count) == ("hidden", 1)
    assert (said["generation"], said["lost"]["memories"]) == (3, 1)
    command(stack, "restore", said["replaced"], "--yes")
    assert memory.get(meanwhile.id) == meanwhile


def test_with_kafka_lost_the_database_is_replaced_only_on_confirmation(own):
    until_mirrored(own.memory)
    with without(own.stack, "janitor"):
        for path in (own.stack.home / "vault/mirror").rglob("*-*.sealed"):
            path.write_bytes(b"A backup mends the mirror.")
        backup = command(own.stack, "backup")["id"]
    until_mirrored(own.memory)
    own.memory.forget(own.gone.id)  # A planned stop mirrors it.
    lose(own.stack, "kafka")

    assert "unremember restore" in refusal(own.stack, "up")[1]
    assert refusal(own.stack, "restore", backup)[0] == 5
    assert not own.stack.status().pids
    command(own.stack, "restore", backup, "--yes")

    assert [own.memory.get(each.id) for each in (own.bystander, own.gone)] == [own.bystander, None]


def test_scheduled_backups_expire_and_a_receipt_waits_for_the_last_that_holds_its_memory(own):
    stack, memory = own.stack, own.memory
    memory.apply_policy("policies: []\nbackup_days: 0.0005\n", confirm=True)
    stack.up(env={"UNREMEMBER_BACKUP_EVERY": "3600"})
    [backup] = eventually(lambda: command(stack, "backup", "--list"), 60)
    receipt = memory.forget(own.gone.id)
    assert backup["memories"] == 2
    assert not any(b"teal-heron" in data for data in files(stack.home / "vault").values())
    command(stack, "scrub")

    eventually(lambda: memory.receipt(receipt.id).stage == "complete", 120)

    assert not files(stack.home / "vault/backups" / backup["id"])
    assert refusal(stack, "restore", backup["id"], "--yes")[0] == 2


def test_a_new_machine_restores_from_a_vault_in_s3_and_the_keyring(tmp_path, monkeypatch):
    (tmp_path / "s3").mkdir()
    with running_s3(tmp_path / "s3") as s3:
        s3.use(monkeypatch)
        vault = {"UNREMEMBER_VAULT": f"s3://{s3.new_bucket()}/vault"}
        with started(LocalStack(tmp_path / "old"), env=vault) as old:
            tenant = Tenant(old)
            bystander, gone = (tenant.admin.remember(text) for text in ("Keeps bees", "Codename teal-heron"))
            backup = command(old, "backup")["id"]
            tenant.admin.forget(gone.id)
            until_mirrored(tenant.admin)
        new = LocalStack(tmp_path / "new")
        command(new, "keyring", "import", old.home / "keyring.json")
        try:
            command(new, "restore", backup, **vault)
            memory = moved(tenant, new).admin

            assert [memory.get(each.id) for each in (bystander, gone)] == [bystander, None]
            assert not files(old.home / "vault")
        finally:
            new.down()
