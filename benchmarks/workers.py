"""How throughput follows the number of taggers and of gates. Each worker is held to one core where the system can."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path

from benchmarks import locomo
from benchmarks.figures import Figure, seconds
from benchmarks.seeding import new_tenant, seed
from unremember.client import Memory
from unremember.events import topics
from unremember.events.writes import Write
from unremember.local.stack import LocalStack

_TAGGED, _SEEDED = 600, 6000  # For each partition.
_JOINING = 12  # Seconds for the workers to load their models and share the partitions out.


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    turns = [turn.text for each in locomo.load(data / "locomo") for turn in each.turns]

    def tag(memory: Memory, count: int) -> None:
        memory.remember_many(
            {"content": text, "subject": f"s{n}"} for n, text in enumerate(islice(cycle(turns), count))
        )

    def decide(memory: Memory, count: int) -> None:
        texts = enumerate(islice(cycle(turns), count))
        seed(stack, memory, (Write(request_id=str(n), content=text, subject=f"s{n}") for n, text in texts))

    most = min(os.cpu_count() or 1, stack.settings().partitions)
    for name, work, each, what in (("tagger", tag, _TAGGED, "Writes"), ("gate", decide, _SEEDED, "Tagged writes")):
        for number in range(1, most + 1):
            with _running(stack, name, number):
                rate = _rate(stack, work, max(1, int(each * scale)))
            yield Figure(f"{what} with {number} {name}{'s' * (number > 1)}", rate, "/s")


@contextmanager
def _running(stack: LocalStack, name: str, number: int) -> Iterator[None]:
    stack.stop(name)
    with ExitStack() as running:
        for core in range(number):
            line = [sys.executable, "-m", "unremember.cli", "worker", "--only", name]
            worker = running.enter_context(
                subprocess.Popen(line, env=os.environ | stack.environment(name), stderr=subprocess.DEVNULL)
            )
            running.callback(worker.terminate)
            if hasattr(os, "sched_setaffinity"):
                os.sched_setaffinity(worker.pid, {sorted(os.sched_getaffinity(0))[core]})
        time.sleep(_JOINING)
        yield
    stack.start(name)
    stack.wait_ready()


def _rate(stack: LocalStack, work: Callable[[Memory, int], None], each: int) -> float:
    """With a tenant in every partition."""
    partitions, tenants = stack.settings().partitions, dict[int, Memory]()
    while len(tenants) < partitions:
        memory = new_tenant(stack)
        tenants[topics.partition_of(memory.token.tenant, partitions)] = memory
    with ThreadPoolExecutor(partitions) as pool:
        return partitions * each / seconds(lambda: list(pool.map(work, tenants.values(), [each] * partitions)))
