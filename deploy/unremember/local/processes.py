"""What the supervisor is asked to run, what it says is running, and how to tell that a pid is still ours."""

import signal
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from unremember.local.files import write_private

SUPERVISOR = "supervisor"


class Program(msgspec.Struct, frozen=True):
    command: list[str]
    variables: dict[str, str] = {}
    service: bool = False  # Others depend on it, so it stops last and gets longer.
    stop_signal: int = int(signal.SIGTERM)
    child_title: str | None = None  # How the titles start of children that can outlive it.
    pid_file: str | None = None

    @property
    def grace(self) -> float:
        return 30 if self.service else 10


class Plan(msgspec.Struct):
    """Written by whoever controls the stack."""

    version: int = 0
    programs: dict[str, Program] = {}
    stopped: set[str] = set()

    @classmethod
    def load(cls, home: Path) -> "Plan":
        try:
            return msgspec.json.decode((home / "run/plan.json").read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError):
            return cls()

    def save(self, home: Path) -> None:
        write_private(home / "run/plan.json", msgspec.json.encode(self))


class Identity(msgspec.Struct, frozen=True):
    """A pid with its start time, since pids are used again. The time counts from boot, since clocks get set."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> "Identity":
        return cls(pid, psutil.Process(pid).create_time() - psutil.boot_time())

    def is_alive(self) -> bool:
        try:
            same = abs(Identity.of(self.pid).started - self.started) < 0.05
            return same and psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def wait(self, seconds: float) -> None:
        holds_within(seconds, lambda: not self.is_alive())

    def send(self, *signals: int) -> None:
        with suppress(psutil.NoSuchProcess):
            for number in signals if self.is_alive() else ():
                psutil.Process(self.pid).send_signal(number)


class State(msgspec.Struct):
    """Written by the supervisor."""

    home: str  # A copy of a running stack's folder must not claim the original's processes.
    applied: int = 0  # The version of the plan that is in force.
    processes: dict[str, Identity] = {}
    failures: dict[str, int] = {}

    @classmethod
    def load(cls, home: Path) -> "State":
        with suppress(FileNotFoundError, msgspec.DecodeError):
            state = msgspec.json.decode((home / "run/state.json").read_bytes(), type=cls)
            if state.home == str(home):
                return state
        return cls(str(home))

    def save(self) -> None:
        write_private(Path(self.home, "run/state.json"), msgspec.json.encode(self))


def holds_within(seconds: float, condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return True


def kill(processes: Collection[Identity]) -> None:
    for process in processes:
        process.send(signal.SIGKILL)
        process.wait(10)


def clear_remains(program: Program) -> None:
    """Remove what a dead run of the program left behind, which would keep the next one from starting."""
    if program.child_title:
        children = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if " ".join(process.cmdline()).startswith(program.child_title):
                    children.append(Identity.of(process.pid))
        kill(children)
    if program.pid_file:
        Path(program.pid_file).unlink(missing_ok=True)
