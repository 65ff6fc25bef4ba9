"""The background process that keeps a stack's programs running. SIGHUP reads the plan again; SIGTERM ends all."""

import copy
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from unremember.local.files import log_file
from unremember.local.processes import SUPERVISOR, Identity, Plan, Program, State, clear_remains

STEADY_AFTER = 30.0
LONGEST_DELAY = 5.0
LOG_BYTES = 16 * 1024 * 1024


@dataclass
class Child:
    program: Program
    process: subprocess.Popen[bytes]
    started: float
    kill_at: float | None = None  # Set once it has been asked to stop.


class Supervisor:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._plan = Plan()
        self._state = State(str(home), processes={SUPERVISOR: Identity.of(os.getpid())})
        self._children: dict[str, Child] = {}
        self._delays: dict[str, float] = {}
        self._not_before: dict[str, float] = {}
        self._ending = False
        self._signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        self._state.save()

    def run(self) -> None:
        saved = copy.deepcopy(self._state)
        while self._children or not self._ending:
            self._listen()
            self._reap()
            self._follow_plan()
            try:
                if self._state != saved:
                    self._state.save()
                    saved = copy.deepcopy(self._state)
                self._rotate_logs()
            except OSError as error:  # A full disk is no reason to abandon the children.
                _note(f"cannot write: {error}")

    def _listen(self) -> None:
        busy = self._not_before or any(child.kill_at for child in self._children.values())
        ready, _, _ = select.select([self._signals], [], [], 0.05 if busy else 2)
        received = set(os.read(self._signals, 4096) if ready else b"")
        if received & {signal.SIGTERM, signal.SIGINT} or not (self._home / "run").exists():
            self._ending = True
        if signal.SIGHUP in received:
            self._plan = Plan.load(self._home)
            self._not_before.clear()
            self._delays.clear()

    def _reap(self) -> None:
        for name, child in list(self._children.items()):
            if (code := child.process.poll()) is None:
                continue
            del self._children[name], self._state.processes[name]
            _note(f"{name} ended with status {code}")
            if child.kill_at is None:
                # Being killed from outside says nothing about whether the program can start.
                self._postpone(name, failed=code != -signal.SIGKILL and time.monotonic() - child.started < STEADY_AFTER)

    def _postpone(self, name: str, *, failed: bool) -> None:
        self._delays[name] = min(2 * self._delays.get(name, 0.05), LONGEST_DELAY) if failed else 0.05
        self._not_before[name] = time.monotonic() + self._delays[name]
        self._state.failures[name] = self._state.failures.get(name, 0) + failed

    def _follow_plan(self) -> None:
        now = time.monotonic()
        wanted = {name: each for name, each in self._plan.programs.items() if name not in self._plan.stopped}
        if self._ending:
            wanted = {}
        dependants = self._ending and any(not child.program.service for child in self._children.values())
        for name, child in self._children.items():
            if child.kill_at is not None:
                if now > child.kill_at:
                    child.process.kill()
            elif wanted.get(name) != child.program and not (child.program.service and dependants):
                child.kill_at = now + child.program.grace
                child.process.send_signal(child.program.stop_signal)
                child.process.send_signal(signal.SIGCONT)  # A paused process could not act on it.
        self._not_before = {name: when for name, when in self._not_before.items() if when > now}
        for name in wanted.keys() - self._children.keys() - self._not_before.keys():
            try:
                self._start(name, wanted[name])
            except OSError as error:
                _note(f"{name} cannot start: {error}")
                self._postpone(name, failed=True)
        if not any(child.kill_at for child in self._children.values()):
            self._state.applied = self._plan.version

    def _start(self, name: str, program: Program) -> None:
        clear_remains(program)
        with log_file(self._home, name).open("ab") as log:
            process = subprocess.Popen(
                program.command, env=os.environ | program.variables, stdout=log, stderr=log, start_new_session=True
            )
        self._children[name] = Child(program, process, time.monotonic())
        self._state.processes[name] = Identity.of(process.pid)
        _note(f"{name} started as {process.pid}")

    def _rotate_logs(self) -> None:
        for path in (self._home / "logs").glob("*.log"):
            if path.stat().st_size > LOG_BYTES:
                # Copied and not renamed, because its writer keeps it open.
                shutil.copy(path, f"{path}.1")
                os.truncate(path, 0)


def _note(message: str) -> None:
    try:
        os.write(2, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {message}\n".encode())
    except OSError:
        return


if __name__ == "__main__":
    # The fork leaves the caller with no child to reap. Closing its pipe tells it that signals are now handled.
    if os.fork():
        os._exit(0)
    os.umask(0o077)
    supervisor = Supervisor(Path(sys.argv[1]))
    os.dup2(2, 1)
    supervisor.run()
