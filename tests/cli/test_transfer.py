import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.commands import run, run_json
from tests.support.tenants import Tenant
from tests.support.waiting import eventually


def test_bad_rows_go_to_a_private_file_that_can_be_mended_and_imported(tenant, memory, tmp_path):
    (file := tmp_path / "notes.csv").write_text("Text,User ID\nPrefers email,ana\nOpens at nine,\n")

    done = run(tenant.environment(), "import", file)

    rejects = tmp_path / "notes.csv.rejects.jsonl"
    assert (done.returncode, rejects.stat().st_mode & 0o777) == (1, 0o600)
    assert "Imported 1 of 2 rows" in done.stdout
    assert {"line": 3, "reason": "no_subject"}.items() <= json.loads(rejects.read_text()).items()
    assert run_json(tenant.environment(), "import", rejects, "--shared")["rejects"] is None
    assert [each.content for each in memory.export()] == ["Prefers email", "Opens at nine"]


def test_nothing_is_stored_by_a_dry_run_or_before_a_doubt_is_settled(tenant, memory, tmp_path):
    (file := tmp_path / "old.csv").write_text("content,subject,created\nnew,ana,\nold,ana,01/02/2001\n")
    shell, day_first = tenant.environment(), ("--dates", "day-first")

    ambiguous = run(shell, "import", file, "--yes")
    preview = run_json(shell, "import", file, *day_first, "--dry-run")
    unconfirmed = run(shell, "import", file, *day_first)

    assert (ambiguous.returncode, unconfirmed.returncode) == (2, 5)
    assert "line 3" in ambiguous.stderr
    assert (preview["ready"], preview["expired"]) == (1, 1)
    assert (list(memory.export()), list(tmp_path.iterdir())) == ([], [file])
    assert run_json(shell, "import", file, *day_first, "--yes")["imported"] == 1


def test_an_export_is_private_and_can_be_piped_into_an_import(tenant, memory, tmp_path):
    memory.remember("Zoë likes crème brûlée", subject="zoë")
    memory.remember("Is someone else", subject="ben")
    other, out = Tenant(tenant.stack), tmp_path / "zoe.csv"

    assert run_json(tenant.environment(), "export", "--subject", "zoë", "--out", out)["count"] == 1
    done = run(other.environment(), "import", "-", "--rejects", tmp_path / "bad", input=out.read_text())

    assert (done.returncode, out.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0, 0o600, [out])
    assert [(each.subject, each.content) for each in other.admin.export()] == [("zoë", "Zoë likes crème brûlée")]


def test_an_export_that_fails_leaves_the_earlier_file_alone(tenant, tmp_path):
    (out := tmp_path / "all.jsonl").write_text("earlier")

    done = run(tenant.environment(tenant.client(role="agent")), "export", "--out", out)

    assert (done.returncode, out.read_text(), list(tmp_path.iterdir())) == (1, "earlier", [out])


@pytest.mark.long
@pytest.mark.parametrize("victim", ["tagger", "gate", "gateway", "kafka", "postgres", "the import"])
def test_killing_any_process_during_an_import_loses_and_doubles_nothing(stack, tenant, memory, tmp_path, victim):
    # Turns are never merged as repeats, so one that was written twice would show.
    rows = [
        {"content": f"turn {n}", "subject": "ana", "type": "transcript", "thread": f"t{n // 50}"} for n in range(1500)
    ]
    (file := tmp_path / "turns.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = [sys.executable, "-m", "unremember.cli", "import", str(file)]

    try:
        with subprocess.Popen(command, env=os.environ | tenant.environment()) as importing:
            eventually(lambda: next(memory.list(subject="ana", types=["transcript"], limit=1), None), 60)
            assert importing.poll() is None
            os.kill(importing.pid if victim == "the import" else stack.status().pids[victim], signal.SIGKILL)
        code = run(tenant.environment(), "import", file).returncode if victim == "the import" else importing.returncode
    finally:
        stack.wait_ready()

    assert code == 0
    assert sorted(each.content for each in memory.export()) == sorted(row["content"] for row in rows)
