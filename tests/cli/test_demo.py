import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from rich.console import Console

from tests.support.commands import run, run_json
from tests.support.waiting import eventually
from unremember.cli.proving import history, reads
from unremember.cli.proving.claims import Claims
from unremember.cli.proving.story import Story
from unremember.client import Memory, Reason
from unremember.local.stack import LocalStack

ROOT = Path(__file__).parents[2]


@pytest.fixture
def claims():
    return Claims(Console(file=io.StringIO()), patience=60)


def test_every_claim_of_the_story_holds(stack, memory, claims, monkeypatch):
    monkeypatch.setenv("UNREMEMBER_HOME", str(stack.home))

    entries = Story(stack, memory, claims).tell()

    assert [each for each in claims.made if not each.holds] == []
    assert {"forget", "erase"} <= {each["action"] for each in entries}


def test_a_claim_fails_when_a_memory_is_still_served_or_a_write_is_accepted(memory, claims):
    alive = memory.remember("Keeps a pet axolotl", subject="ana")
    claims.chapter("Untrue")

    claims.equal("It is gone", reads.serving(memory, [alive], "axolotl"), [])
    claims.refused("It is refused", lambda: memory.remember("Fine", subject="ana"), Reason.TOMBSTONED)

    assert [each.found for each in claims.made] == [repr(reads.PATHS), "'accepted'"]
    assert not claims.hold


def test_the_invented_past_gives_an_officer_each_kind_of_work(memory):
    officer = Memory(memory.url, history.invent(memory)["officer"])

    assert {each.kind for each in officer.holds()} == {"hold", "restriction"}
    assert {each.kind for each in officer.receipts()} == {"erase", "forget", "offboard"}
    assert any(each.held for each in officer.receipts())
    assert officer.review().memories
    assert officer.erase("dario", dry_run=True).lineage
    assert list(memory.list(all_subjects=True, status="conflicted"))


@pytest.mark.long
@pytest.mark.timeout(900)
def test_a_plain_install_of_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    uv, venv, scratch = [sys.executable, "-m", "uv"], tmp_path / "venv", tmp_path / "scratch"
    subprocess.run([*uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    subprocess.run([*uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    subprocess.run([*uv, "pip", "install", "--quiet", "--python", venv, *tmp_path.glob("*.whl")], check=True)
    scratch.mkdir()
    own = {"TMPDIR": str(scratch), "PYTHONPATH": "", "UNREMEMBER_VAULT": str(scratch / "the user's own")}

    done = subprocess.run(
        [venv / "bin/unremember", "demo", "--json"], cwd=scratch, env=os.environ | own, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["passed"]
    assert [*scratch.glob("unremember-demo-*"), *scratch.glob("the user's own")] == []


@pytest.mark.long
def test_ctrl_c_leaves_no_process_and_no_file(tmp_path):
    command, environment = [sys.executable, "-m", "unremember.cli", "demo"], os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as demo:
        stack = LocalStack(eventually(lambda: next(tmp_path.glob("unremember-demo-*"), None)))
        eventually(lambda: stack.exists and {"kafka", "postgres"} <= stack.status().pids.keys(), 120)
        processes = [psutil.Process(pid) for pid in stack.status().pids.values()]

        os.killpg(demo.pid, signal.SIGINT)

    assert (demo.returncode, stack.home.exists()) == (130, False)
    eventually(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes))


@pytest.mark.long
@pytest.mark.timeout(600)
def test_a_kept_demo_goes_on_running_until_it_is_taken_down(tmp_path):
    kept = run_json({"TMPDIR": str(tmp_path)}, "demo", "--keep")
    try:
        assert Memory(kept["url"], kept["tokens"]["officer"]).holds()
    finally:
        assert run({"UNREMEMBER_HOME": kept["home"]}, "down").returncode == 0
