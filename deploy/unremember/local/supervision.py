"""Controls a stack's supervisor from outside. Callers take turns: see `LocalStack`."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from unremember.local.files import end_of_log, log_file
from unremember.local.processes import SUPERVISOR, Plan, Program, State, clear_remains, holds_within, kill
from unremember.model.errors import Misconfigured, Unavailable

PATIENCE = 120.0
FAILURES_TO_GIVE_UP = 3


def inherited_variables() -> dict[str, str]:
    """The caller's environment, without what would point a process at another stack or change how it connects."""
    foreign = ("UNREMEMBER_", "PG", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS")
    return {name: value for name, value in os.environ.items() if not name.startswith(foreign)}


def run_to_end(home: Path, name: str, command: list[str], variables: Mapping[str, str] | None = None) -> None:
    """Run one step of setting up, with its output in the log of `name`."""
    with log_file(home, name).open("ab") as log:
        environment = inherited_variables() | dict(variables or {})
        done = subprocess.run(command, env=environment, cwd=home, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    if done.returncode:
        raise Misconfigured(f"Setting up failed at {name}. No data was removed. {end_of_log(home, name)}")


class Supervision:
    def __init__(self, home: Path) -> None:
        self._home = home

    def pids(self) -> dict[str, int]:
        return {name: each.pid for name, each in State.load(self._home).processes.items() if each.is_alive()}

    def wanted(self) -> set[str]:
        plan = Plan.load(self._home)
        return plan.programs.keys() - plan.stopped

    def launch(self) -> None:
        """Have a supervisor running. What a killed one left behind is stopped first."""
        if SUPERVISOR in self.pids():
            return
        self.end()
        with log_file(self._home, SUPERVISOR).open("ab") as log:
            subprocess.run(
                [sys.executable, "-m", "unremember.local.supervisor", str(self._home)],
                env=inherited_variables(),
                cwd=self._home,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        self._require_supervisor()

    def run(self, programs: Mapping[str, Program]) -> None:
        """Keep these running too. One that runs already is restarted only if its command or variables differ."""
        plan = Plan.load(self._home)
        plan.programs |= programs
        plan.stopped -= programs.keys()
        self._apply(plan)

    def set_stopped(self, name: str, stopped: bool) -> None:
        self._require_supervisor()
        plan = Plan.load(self._home)
        if name not in plan.programs:
            raise ValueError(f"The stack has no process {name!r}. It has: {', '.join(sorted(plan.programs))}.")
        plan.stopped = plan.stopped | {name} if stopped else plan.stopped - {name}
        self._apply(plan)

    def end(self) -> None:
        """Stop everything, services last, whether or not the supervisor is still there to do it."""
        if supervisor := State.load(self._home).processes.get(SUPERVISOR):
            supervisor.send(signal.SIGTERM, signal.SIGCONT)
            supervisor.wait(60)
            kill([supervisor])
        programs, left = Plan.load(self._home).programs, State.load(self._home).processes
        for services in (False, True):
            orphans = {
                process: program
                for name, process in left.items()
                if (program := programs.get(name, Program([]))).service == services
            }
            for process, program in orphans.items():
                process.send(program.stop_signal, signal.SIGCONT)
            for process, program in orphans.items():
                process.wait(program.grace)
            kill(orphans)
        for name in programs if left else ():
            clear_remains(programs[name])
        for file in ("plan.json", "state.json"):
            (self._home / "run" / file).unlink(missing_ok=True)

    def wait_for(self, names: Collection[str], answers: Callable[[], bool], timeout: float = PATIENCE) -> None:
        """Wait until these processes run and `answers`. If one keeps dying, fail at once with the end of its log."""
        before = State.load(self._home).failures

        def is_ready() -> bool:
            self._require_supervisor()
            for name, count in State.load(self._home).failures.items():
                if name in names and count - before.get(name, 0) >= FAILURES_TO_GIVE_UP:
                    raise Misconfigured(f"{name} keeps stopping. No data was removed. {end_of_log(self._home, name)}")
            return answers() and self.pids().keys() >= set(names)

        if not holds_within(timeout, is_ready):
            logs = "\n".join(end_of_log(self._home, name, lines=8) for name in sorted(names))
            raise Unavailable("stack", f"Not ready after {timeout:.0f} s: {', '.join(sorted(names))}.\n{logs}")

    def _apply(self, plan: Plan) -> None:
        self._require_supervisor()
        plan.version += 1
        plan.save(self._home)
        State.load(self._home).processes[SUPERVISOR].send(signal.SIGHUP)
        self.wait_for([], lambda: State.load(self._home).applied >= plan.version)

    def _require_supervisor(self) -> None:
        if SUPERVISOR not in self.pids():
            raise Unavailable("stack", f"The stack in {self._home} is not running. Start it with `unremember up`.")
