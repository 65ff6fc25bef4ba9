import os
import resource
import signal
import subprocess
import sys

import pytest

from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.vault.folders import BACKUPS
from unremember.vault.open import open_vault

KEYRING = Keyring.generate()

# The kernel stops this writer once it has written 4 KB of a file.
WRITER = """
import resource, signal, sys
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.vault.folders import BACKUPS
from unremember.vault.open import open_vault

vault = open_vault(Settings(vault=sys.argv[1]), Keyring.generate())
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
vault.put(BACKUPS, "acme/one", bytes(100_000))
"""


@pytest.fixture
def root(tmp_path):
    return tmp_path / "new" / "vault"


@pytest.fixture
def vault(root):
    return open_vault(Settings(vault=str(root)), KEYRING)


def files(root):
    return [path for path in root.rglob("*") if path.is_file()]


def kill_a_writer(root):
    assert subprocess.run([sys.executable, "-c", WRITER, root]).returncode == -signal.SIGXFSZ


def test_only_the_owner_can_read_or_list_anything(vault, root):
    vault.put(BACKUPS, "acme/deep/one", b"x")

    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in (root, *root.rglob("*"))}

    assert modes == {(True, 0o700), (False, 0o600)}


def test_a_killed_write_spares_the_old_object_and_deleting_removes_its_leftover(vault, root):
    vault.put(BACKUPS, "acme/one", b"old")
    kill_a_writer(root)
    assert len(files(root)) == 2
    assert (vault.names(BACKUPS), vault.get(BACKUPS, "acme/one")) == (["acme/one"], b"old")

    vault.delete(BACKUPS, ["acme/one"])

    assert files(root) == []


def test_a_leftover_of_another_name_goes_once_no_writer_can_still_want_it(vault, root):
    kill_a_writer(root)
    vault.delete(BACKUPS, ["other"])
    [leftover] = files(root)

    os.utime(leftover, (0, 0))
    vault.delete(BACKUPS, [])

    assert files(root) == []


def test_a_disk_that_takes_no_more_is_an_outage_and_keeps_nothing_partial(vault, root):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(Unavailable):
            vault.put(BACKUPS, "one", bytes(100_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert files(root) == []


def test_a_vault_that_has_gone_away_does_not_pass_for_an_empty_one(vault, root):
    vault.put(BACKUPS, "one", b"x")
    root.rename(root.with_name("unmounted"))

    for call, *arguments in [(vault.get, "one"), (vault.names,), (vault.delete, ["one"]), (vault.put, "two", b"")]:
        with pytest.raises(Unavailable) as outage:
            call(BACKUPS, *arguments)
        assert outage.value.service == "vault"


@pytest.mark.parametrize("place", ["", "s3://", "gs://bucket", __file__, __file__ + "/below"])
def test_a_place_that_cannot_be_a_vault_names_the_setting(place):
    with pytest.raises(Misconfigured, match="UNREMEMBER_VAULT"):
        open_vault(Settings(vault=place), KEYRING)
