"""The documented format is enough to check a bundle with none of our code."""

import subprocess
import sys
from pathlib import Path

from tests.auditor.trails import JANUARY_FIRST, KEY, edited, entry, index_of, lines_of, saved, trail

SCRIPT = Path(__file__).parents[2] / "examples" / "check_bundle.py"


def test_the_example_accepts_a_sound_bundle_and_no_other(tmp_path):
    lines = lines_of([*trail(22), entry(22, due=JANUARY_FIRST, case="DSR-7", id="r", target="t", reason="held")])
    at = index_of(lines, 4)
    (tmp_path / "key").write_text(KEY + "\n")

    def verdict(lines):
        command = [sys.executable, SCRIPT, saved(tmp_path / "bundle", lines), tmp_path / "key"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return (done.stdout + done.stderr).strip()

    assert verdict(lines) == "Verified"
    assert verdict([*lines[:at], edited(lines[at], agent="x", rehash=True), *lines[at + 1 :]]) == "NOT VERIFIED"
    assert verdict(lines[:-1]) == "NOT VERIFIED"
