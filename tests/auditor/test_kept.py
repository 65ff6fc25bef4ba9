"""Keys and checkpoints are read as an auditor saved them."""

import json

import pytest

from tests.auditor.trails import KEY, lines_of, trail, verified
from unremember.auditor.kept import read_checkpoint, read_key

NOTE = verified(lines_of(trail(7))).checkpoint
SAVED = {
    "as printed": lambda text, field: text,
    "on Windows": lambda text, field: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
    "from a mail": lambda text, field: "\n  " + text.strip().replace("\n", " \n  "),
    "as JSON": lambda text, field: json.dumps({field: text}, indent=2),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_key_and_checkpoint_read_the_same(tmp_path, how):
    (tmp_path / "key").write_bytes(SAVED[how](KEY, "public_key").encode())
    (tmp_path / "checkpoint").write_bytes(SAVED[how](NOTE, "checkpoint").encode())

    assert read_key(str(tmp_path / "key")) == read_key(KEY) == KEY
    assert read_checkpoint(tmp_path / "checkpoint", KEY).size == 7


@pytest.mark.parametrize(("given", "cause"), [("no-such.key", "neither a file"), (KEY[:-2] + "AA", "copied wrongly")])
def test_a_wrong_key_is_named_as_the_cause(given, cause):
    with pytest.raises(ValueError, match=cause):
        read_key(given)


@pytest.mark.parametrize(
    ("data", "cause"), [(NOTE.replace("\n7\n", "\n6\n").encode(), "does not match"), (NOTE.encode("utf-16"), "UTF-8")]
)
def test_a_checkpoint_that_cannot_be_used_is_never_passed_over(tmp_path, data, cause):
    (tmp_path / "checkpoint").write_bytes(data)

    with pytest.raises(ValueError, match=cause):
        read_checkpoint(tmp_path / "checkpoint", KEY)
