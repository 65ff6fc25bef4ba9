"""The supervisor, with small real programs in place of a stack's."""

import os
import shutil
import signal

import psutil
import pytest

from tests.support.waiting import eventually
from unremember.local.files import make_home
from unremember.local.processes import Identity, Program, State
from unremember.local.supervision import Supervision
from unremember.local.supervisor import LOG_BYTES
from unremember.model.errors import Misconfigured, Unavailable

IDLE = Program(["sleep", "600"])


@pytest.fixture
def home(tmp_path):
    make_home(tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def supervision(home):
    supervision = Supervision(home)
    supervision.launch()
    yield supervision
    supervision.end()


def says_goodbye(name, *, after, service=False):
    script = f"trap 'sleep {after}; echo {name} >> order; exit' TERM; touch {name}; while :; do sleep 0.05; done"
    return Program(["sh", "-c", script], service=service)


def test_a_killed_process_comes_back_each_time(supervision):
    supervision.run({"gate": IDLE})

    for _ in range(5):
        pid = supervision.pids()["gate"]
        os.kill(pid, signal.SIGKILL)
        eventually(lambda old=pid: supervision.pids().get("gate", old) != old)


def test_a_stopped_process_stays_stopped_while_others_are_restarted(supervision):
    supervision.run({"gate": IDLE, "tagger": IDLE})
    before = supervision.pids()
    os.kill(before["gate"], signal.SIGSTOP)

    supervision.set_stopped("gate", True)
    os.kill(before["tagger"], signal.SIGKILL)
    eventually(lambda: supervision.pids().get("tagger") not in (None, before["tagger"]))

    assert "gate" not in supervision.pids()
    supervision.set_stopped("gate", False)
    assert "gate" in supervision.pids()


def test_only_a_program_that_changed_is_restarted(supervision):
    supervision.run({"gate": IDLE, "tagger": IDLE})
    before = supervision.pids()

    supervision.run({"gate": IDLE, "tagger": Program(IDLE.command, {"CHANGED": "yes"})})

    assert supervision.pids()["gate"] == before["gate"]
    assert psutil.Process(supervision.pids()["tagger"]).environ()["CHANGED"] == "yes"


def test_a_process_that_keeps_dying_is_reported_with_the_end_of_its_log(supervision):
    supervision.run({"gate": Program(["sh", "-c", "echo the keyring is missing; exit 1"])})

    with pytest.raises(Misconfigured, match=r"(?s)gate keeps stopping.*the keyring is missing"):
        supervision.wait_for(["gate"], lambda: False)


@pytest.mark.parametrize("supervisor_killed", [False, True])
def test_services_stop_after_the_processes_that_use_them(supervision, home, supervisor_killed):
    supervision.run({"kafka": says_goodbye("kafka", after=0, service=True), "gate": says_goodbye("gate", after=0.3)})
    eventually(lambda: (home / "kafka").exists() and (home / "gate").exists())
    processes = State.load(home).processes
    if supervisor_killed:
        processes["supervisor"].send(signal.SIGKILL)

    supervision.end()

    assert (home / "order").read_text().split() == ["gate", "kafka"]
    assert not any(process.is_alive() for process in processes.values())


def test_a_stale_pid_that_now_belongs_to_another_process_is_left_alone(home):
    with psutil.Popen(IDLE.command) as bystander:
        earlier = Identity(bystander.pid, Identity.of(bystander.pid).started - 60)
        State(str(home), processes={"supervisor": earlier, "kafka": earlier}).save()
        try:
            assert Supervision(home).pids() == {}
            Supervision(home).end()
            assert bystander.poll() is None
        finally:
            bystander.kill()


def test_a_copy_of_a_running_stacks_folder_does_not_control_the_original(supervision, home):
    supervision.run({"gate": IDLE})
    before = supervision.pids()

    Supervision(shutil.copytree(home, home.with_name("copy"))).end()

    assert supervision.pids() == before


def test_deleting_the_home_ends_its_processes(supervision, home):
    supervision.run({"gate": IDLE})
    processes = State.load(home).processes.values()

    shutil.rmtree(home)

    eventually(lambda: not any(process.is_alive() for process in processes))


def test_a_log_does_not_grow_without_end(supervision, home):
    supervision.run({"gate": Program(["sh", "-c", f"head -c {LOG_BYTES + 1} /dev/zero; exec sleep 600"])})

    eventually(lambda: (home / "logs/gate.log.1").exists() and (home / "logs/gate.log").stat().st_size == 0)


def test_an_unknown_name_and_a_stack_that_is_down_are_clear_errors(supervision):
    supervision.run({"gate": IDLE})

    with pytest.raises(ValueError, match="It has: gate"):
        supervision.set_stopped("gaet", True)
    supervision.end()
    with pytest.raises(Unavailable, match="unremember up"):
        supervision.set_stopped("gate", False)
