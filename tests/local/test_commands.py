"""What `status` and `down` say, and their exit codes."""

import json

import pytest
import typer
from typer.testing import CliRunner

from unremember.cli.commands.stack import down, status


@pytest.fixture
def run():
    app = typer.Typer()
    for command in (down, status):
        app.command()(command)
    return lambda home, *words: CliRunner().invoke(app, words, env={"UNREMEMBER_HOME": str(home)})


def test_status_gives_programs_the_addresses_and_shows_people_no_password(stack, run):
    stack.wait_ready()
    expected = stack.status()

    answer, shown = run(stack.home, "status", "--json"), run(stack.home, "status")

    assert (answer.exit_code, shown.exit_code) == (0, 0)
    assert json.loads(answer.stdout) == vars(expected)
    assert expected.url in shown.stdout
    assert expected.postgres.split(":")[2].split("@")[0] not in shown.stdout


def test_without_a_stack_status_fails_down_succeeds_and_neither_creates_anything(tmp_path, run):
    answer = run(tmp_path / "home", "status", "--json")

    assert (answer.exit_code, json.loads(answer.stdout)["running"]) == (1, False)
    assert run(tmp_path / "home", "down").exit_code == 0
    assert list(tmp_path.iterdir()) == []
