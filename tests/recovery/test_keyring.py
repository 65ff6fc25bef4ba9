"""The keyring's copy puts back the same key, and never takes the place of another."""

import pytest

from tests.support.commands import run, run_json
from unremember.model.keyring import Keyring


@pytest.fixture
def keyring(tmp_path):
    keyring = Keyring.generate()
    keyring.save(tmp_path / "old/keyring.json")
    return keyring


def test_an_exported_keyring_is_private_and_imports_as_an_editor_may_have_saved_it(keyring, tmp_path):
    copy = tmp_path / "copy.json"
    run_json({"UNREMEMBER_HOME": str(tmp_path / "old")}, "keyring", "export", copy)
    assert copy.stat().st_mode & 0o777 == 0o600
    copy.write_bytes((copy.read_text() + "\r\n").encode("utf-16"))

    said = run_json({"UNREMEMBER_HOME": str(tmp_path / "new")}, "keyring", "import", copy)

    assert said["fingerprint"] == keyring.fingerprint
    assert Keyring.load(tmp_path / "new/keyring.json") == keyring


@pytest.mark.parametrize(
    ("text", "code"), [(Keyring.generate().dump(), 6), ('{"format": 1, "mas', 2)], ids=["other", "cut"]
)
def test_an_import_never_replaces_the_keyring_that_is_there(keyring, tmp_path, text, code):
    done = run({"UNREMEMBER_HOME": str(tmp_path / "old")}, "keyring", "import", "-", "--yes", input=text)

    assert (done.returncode, "Nothing was changed" in done.stderr) == (code, True)
    assert Keyring.load(tmp_path / "old/keyring.json") == keyring
