import socket
from dataclasses import replace

import pytest

from tests.support.s3 import LOOPBACK
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.vault.folders import ARCHIVES
from unremember.vault.open import open_vault

KEYRING = Keyring.generate()


def vault_at(place):
    return open_vault(Settings(vault=f"s3://{place}"), KEYRING)


def test_versions_behind_a_delete_marker_are_removed_with_it(s3):
    bucket = s3.new_bucket()
    vault = vault_at(bucket)
    for _ in range(2):
        vault.put(ARCHIVES, "one", b"x")
        s3.client().delete_object(Bucket=bucket, Key="archives/one.sealed")
    assert len(s3.versions(bucket)) == 4
    assert (vault.get(ARCHIVES, "one"), vault.names(ARCHIVES), vault.folders()) == (None, [], {"archives"})

    vault.delete(ARCHIVES, ["one"])

    assert s3.versions(bucket) == []


def test_deleting_works_without_versioning_and_spares_a_vault_under_another_prefix(s3):
    bucket = s3.new_bucket(versioned=False)
    ours, theirs = vault_at(f"{bucket}/a"), vault_at(f"{bucket}/ab")
    ours.put(ARCHIVES, "one", b"ours")
    theirs.put(ARCHIVES, "one", b"theirs")

    ours.delete(ARCHIVES, ["one"])

    assert (ours.get(ARCHIVES, "one"), theirs.get(ARCHIVES, "one")) == (None, b"theirs")


def test_a_version_that_the_bucket_keeps_is_not_reported_as_deleted(s3):
    bucket = s3.new_bucket(ObjectLockEnabledForBucket=True)
    vault = vault_at(bucket)
    vault.put(ARCHIVES, "one", b"x")
    s3.client().put_object_legal_hold(Bucket=bucket, Key="archives/one.sealed", LegalHold={"Status": "ON"})

    with pytest.raises(Misconfigured, match="object lock"):
        vault.delete(ARCHIVES, ["one"])


@pytest.mark.parametrize("fault", ["no bucket", "wrong secret"])
def test_wrong_settings_do_not_pass_for_an_empty_vault(s3, monkeypatch, fault):
    bucket = "never-made" if fault == "no bucket" else s3.new_bucket()
    if fault == "wrong secret":
        replace(s3, secret="wrong").use(monkeypatch)
    vault = vault_at(bucket)

    for call, *arguments in [(vault.get, "one"), (vault.names,), (vault.delete, ["one"])]:
        with pytest.raises(Misconfigured, match=bucket):
            call(ARCHIVES, *arguments)


@pytest.mark.parametrize("server", ["refuses", "never answers"])
def test_an_outage_is_unavailable(s3, monkeypatch, server):
    with socket.socket() as dead:
        dead.bind((LOOPBACK, 0))
        if server == "never answers":
            dead.listen()
        replace(s3, port=dead.getsockname()[1]).use(monkeypatch)

        with pytest.raises(Unavailable) as outage:
            vault_at("bucket").delete(ARCHIVES, ["one"])

    assert outage.value.service == "vault"
