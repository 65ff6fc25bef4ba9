"""The promises that a folder and a bucket both keep."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from unremember.model.errors import Misconfigured
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.vault.folders import ARCHIVES, BACKUPS, FOLDERS, MIRROR, Folder
from unremember.vault.open import open_vault

KEYRING = Keyring.generate()


class Disk:
    """What lies in a folder, seen without the vault."""

    def __init__(self, root):
        self.root, self.url = root, str(root)

    def everything(self):
        return sorted(str(file.relative_to(self.root)) for file in self.root.rglob("*") if file.is_file())

    def read(self, path):
        return (self.root / path).read_bytes()

    def write(self, path, data):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(data)


class Bucket:
    """What lies in a versioned bucket, seen without the vault."""

    def __init__(self, s3):
        self.s3, self.client, self.name = s3, s3.client(), s3.new_bucket()
        self.url = f"s3://{self.name}/our/vault/"

    def everything(self):
        return sorted(item["Key"].removeprefix("our/vault/") for item in self.s3.versions(self.name))

    def read(self, path):
        return self.client.get_object(Bucket=self.name, Key=f"our/vault/{path}")["Body"].read()

    def write(self, path, data):
        self.client.put_object(Bucket=self.name, Key=f"our/vault/{path}", Body=data)


@pytest.fixture(params=["folder", "s3"])
def raw(request, tmp_path):
    return Disk(tmp_path / "vault") if request.param == "folder" else Bucket(request.getfixturevalue("s3"))


@pytest.fixture
def vault(raw):
    return open_vault(Settings(vault=raw.url), KEYRING)


def test_what_was_put_last_is_read_back_by_another_process(vault, raw):
    objects = {"acme": b"", "acme/one": b"\x00\xff", "acme/one/more": bytes(range(256)) * 20_000}
    for name, data in objects.items():
        vault.put(BACKUPS, name, b"earlier")
        vault.put(BACKUPS, name, data)

    other = open_vault(Settings(vault=raw.url), KEYRING)

    assert {name: other.get(BACKUPS, name) for name in other.names(BACKUPS)} == objects
    assert other.get(BACKUPS, "acme/two") is None
    assert other.get(ARCHIVES, "acme") is None


def test_nothing_is_stored_in_clear_or_twice_alike(vault, raw):
    stored = []
    for _ in range(2):
        vault.put(ARCHIVES, "one", b"teal-heron-12")
        stored.append(raw.read("archives/one.sealed"))

    assert b"heron" not in b"".join(stored)
    assert stored[0][13:] != stored[1][13:]


def test_damage_is_never_read_as_data_or_as_absence(vault, raw):
    vault.put(ARCHIVES, "one", b"teal-heron-12")
    good = raw.read("archives/one.sealed")
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in (0, 1, 13, len(good) - 1)]

    for damaged in (*flipped, b"", good[:5], good[:14], good[:-1], good + b"\0"):
        raw.write("archives/one.sealed", damaged)
        with pytest.raises(Misconfigured, match="damaged"):
            vault.get(ARCHIVES, "one")


def test_an_object_opens_only_with_its_own_keyring_folder_and_name(vault, raw):
    vault.put(ARCHIVES, "one", b"teal-heron-12")
    for elsewhere in ("archives/two.sealed", "backups/one.sealed"):
        raw.write(elsewhere, raw.read("archives/one.sealed"))
    stranger = open_vault(Settings(vault=raw.url), Keyring.generate())

    for reader, folder, name in [(vault, ARCHIVES, "two"), (vault, BACKUPS, "one"), (stranger, ARCHIVES, "one")]:
        with pytest.raises(Misconfigured, match="keyring"):
            reader.get(folder, name)


def test_a_prefix_selects_names_as_text(vault, raw):
    names = ["ops-1/a", "ops_1", "ops_1-b", "ops_1/a", "ops_1/b/c", "ops_10/a"]
    for name in reversed(names):
        vault.put(MIRROR, name, b"x")
    raw.write("mirror/README.txt", b"not ours")

    for prefix in ("", "ops", "ops_1", "ops_1/", "ops_1/b", "ops_1.", "ops_1.s", "none/", "../", "/", "*"):
        assert vault.names(MIRROR, prefix) == [name for name in names if name.startswith(prefix)], prefix


def test_deleting_leaves_no_version_and_spares_the_neighbours(vault, raw):
    for name in ("a", "a", "a", "ab", "a/b", "a.sealed2"):
        vault.put(ARCHIVES, name, b"x")
    vault.put(BACKUPS, "a", b"x")
    assert "archives/a.sealed" in raw.everything()

    for _ in range(2):
        vault.delete(ARCHIVES, iter(["a", "never/there"]))
    vault.delete(ARCHIVES, [])

    assert vault.get(ARCHIVES, "a") is None
    assert raw.everything() == [
        "archives/a.sealed2.sealed",
        "archives/a/b.sealed",
        "archives/ab.sealed",
        "backups/a.sealed",
    ]


def test_listing_and_deleting_go_past_the_first_page(vault, raw):
    names = [f"acme/{number:04}" for number in range(1003)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: vault.put(ARCHIVES, name, b"x"), names))
    assert vault.names(ARCHIVES) == names

    vault.delete(ARCHIVES, names[:500] + names[501:])

    assert raw.everything() == ["archives/acme/0500.sealed"]


def test_no_name_leads_out_of_its_folder(vault, raw):
    vault.put(ARCHIVES, "a", b"x")
    escapes = ["", "..", "../backups/a", "a/../../b", "/a", "a/", "a//b", "a\\b", "a\0", "a\n", ".partial/a"]

    for name in (*escapes, "a.sealed/b", "a" * 201, "a/" * 300 + "a"):
        with pytest.raises(ValueError, match="name in the vault"):
            vault.put(ARCHIVES, name, b"x")
        with pytest.raises(ValueError, match="name in the vault"):
            vault.get(ARCHIVES, name)
        with pytest.raises(ValueError, match="name in the vault"):
            vault.delete(ARCHIVES, ["a", name])
    with pytest.raises(ValueError, match="list of names"):
        vault.delete(ARCHIVES, "abc")

    assert raw.everything() == ["archives/a.sealed"]


def test_a_folder_that_declares_no_erasure_is_refused_and_shows_if_it_is_there(vault, raw):
    assert vault.folders() == set()
    for folder in FOLDERS:
        vault.put(folder, "a/b", b"x")
    with pytest.raises(ValueError, match="erasure"):
        vault.put(Folder("exports", True, ""), "a", b"x")
    assert vault.folders() == {folder.name for folder in FOLDERS if folder.erasure}

    raw.write("exports/a", b"x")

    assert vault.folders() == {"archives", "backups", "mirror", "exports"}
