import json
import socket

import pytest

from tests.support.commands import run, run_json

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\r[bold red]loud[/] :smile:"


@pytest.fixture
def shell(tenant):
    return tenant.environment()


def test_a_memory_goes_from_remember_through_recall_and_forget_to_its_receipt(shell):
    contract = ("--subject", "ana", "--ttl", "2d", "--metadata", '{"rank": 2}')
    piped = run(shell, "remember", "-", *contract, "--json", input="Prefers email\n")
    stored = json.loads(piped.stdout)
    assert (stored["content"], stored["limited_by"]) == ("Prefers email", "ttl")

    found = run_json(shell, "recall", "how to reach her", "--subject", "ana", "--where", '{"rank": {"gte": 2}}')
    assert [each["id"] for each in found] == [stored["id"]]

    receipt = run_json(shell, "forget", stored["id"])
    assert run_json(shell, "list", "--subject", "ana") == []
    assert run_json(shell, "receipt", receipt["id"])["count"] == 1


def test_forgetting_a_selection_changes_nothing_until_it_is_confirmed(shell, memory):
    kept = memory.remember("Prefers email", subject="ana")

    unconfirmed = run(shell, "forget", "--subject", "ana")
    assert (unconfirmed.returncode, "--yes" in unconfirmed.stderr) == (5, True)
    assert run_json(shell, "forget", "--subject", "ana", "--dry-run", "--yes")["stage"] == "preview"
    assert memory.get(kept.id)

    assert run_json(shell, "forget", "--subject", "ana", "--yes")["count"] == 1
    assert memory.get(kept.id) is None


@pytest.mark.parametrize(
    ("arguments", "code", "reason"),
    [
        (["remember", "my password is hunter22x"], 1, "secret"),
        (["recall", "x", "--where", "{rank"], 2, "invalid"),
        (["forget", "--subject", "", "--yes"], 2, "invalid"),
    ],
)
def test_a_failure_has_its_exit_code_and_reason_and_never_repeats_the_text(shell, arguments, code, reason):
    done = run(shell, *arguments, "--json")

    assert (done.returncode, json.loads(done.stdout)["reason"]) == (code, reason)
    assert done.stderr.strip()
    assert "hunter22x" not in done.stdout + done.stderr


def test_a_gateway_that_is_down_is_told_apart_from_one_that_was_never_set_up(shell, tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        down = run(shell | {"UNREMEMBER_URL": f"http://127.0.0.1:{unanswered.getsockname()[1]}"}, "list")
    missing = run({"UNREMEMBER_HOME": str(tmp_path), "UNREMEMBER_URL": ""}, "list")

    assert (down.returncode, missing.returncode) == (3, 6)
    assert "unremember up" in missing.stderr


def test_a_memorys_text_can_neither_style_nor_steer_the_terminal(shell, memory):
    memory.remember(HOSTILE, subject=HOSTILE)

    for command in (["list", "--all-subjects"], ["export"]):
        shown = run(shell, *command).stdout
        assert "[bold red]loud[/] :smile:" in shown
        assert not set("\x1b\x07\x9b") & set(shown)
    assert run_json(shell, "list", "--all-subjects")[0]["content"] == HOSTILE
