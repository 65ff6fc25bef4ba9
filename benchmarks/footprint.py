"""What it costs to start and to do nothing."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.figures import Figure, seconds
from unremember.local.stack import LocalStack

_WATCHED = 15


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    for work, line in (
        ("Importing the client", ["-c", "import unremember.client"]),
        ("`unremember --help`", ["-m", "unremember.cli", "--help"]),
    ):
        took = [seconds(lambda line=line: subprocess.check_output([sys.executable, *line])) for _ in range(3)]
        yield Figure(work, sorted(took)[1], "s")
    stack.down()
    yield Figure("`unremember up`", seconds(stack.up), "s")
    time.sleep(_WATCHED)  # Start-up work ends first.
    supervisor = psutil.Process(stack.status().pids["supervisor"])
    processes = [supervisor, *supervisor.children(recursive=True)]

    def busy() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())

    before = busy()
    time.sleep(_WATCHED)
    yield Figure("Idle stack, share of one core", 100 * (busy() - before) / _WATCHED, "%")
    yield Figure("Idle stack, resident memory", sum(each.memory_info().rss for each in processes) / 2**20, "MB")
