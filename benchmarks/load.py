"""`python -m benchmarks.load --minutes N`: mixed clients on a fresh stack; errors, and each process's memory over time.

Each client keeps a bounded store, by forgetting about as much as it writes, so growth is not just more data. It also
checks its answers: what it wrote is there, and what it forgot is not. Exits with 1 if there was any error.
"""

import argparse
import random
import secrets
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.figures import percentile
from unremember.client import Memory
from unremember.local.stack import LocalStack
from unremember.model.keyring import Keyring

_TENANTS = 8
_KEPT = 60
_ROWS = 10
_TOPICS = ("invoice", "delivery", "renewal", "discount", "warranty", "upgrade", "refund", "meeting", "contract")


class WrongAnswer(Exception):
    pass


class Client:
    def __init__(self, memory: Memory, number: int) -> None:
        self.errors: Counter[str] = Counter()
        self.milliseconds: dict[str, list[float]] = {}
        self._memory, self._random, self._name = memory, random.Random(number), f"client-{number}"
        self._ids: deque[str] = deque()
        self._subject = f"{self._name}-{secrets.token_hex(4)}"

    def run(self, stop: threading.Event) -> None:
        mix: dict[Callable[[], object], float] = {
            self.recall: 45,
            self.context: 10,
            self.get: 10,
            self.list: 3,
            self.remember: 22,
            self.remember_many: 1,
            self.put_state: 4,
            self.forget: 3,
            self.erase: 0.2,
        }
        while not stop.is_set():
            (call,) = self._random.choices([*mix], [*mix.values()])
            call = self.forget if len(self._ids) > _KEPT else call
            call = self.remember if not self._ids else call
            started = time.perf_counter()
            try:
                call()
            except Exception as error:
                self.errors[f"{call.__name__}: {type(error).__name__}: {error}"[:160]] += 1
                stop.wait(0.5)
            else:
                self.milliseconds.setdefault(call.__name__, []).append(1000 * (time.perf_counter() - started))

    def _text(self) -> str:
        topic, other = self._random.sample(_TOPICS, 2)
        return f"Asked about the {topic} after the {other}, under reference R{self._random.getrandbits(40):x}z"

    def recall(self) -> None:
        found = self._memory.recall(self._random.choice(_TOPICS), subject=self._subject)
        if any(each.subject and each.id not in self._ids for each in found):
            raise WrongAnswer("a memory was forgotten, or is somebody else's")

    def context(self) -> None:
        self._memory.context(f"what about the {self._random.choice(_TOPICS)}?", subject=self._subject)

    def get(self) -> None:
        if self._memory.get(self._random.choice(self._ids)) is None:
            raise WrongAnswer("a memory is missing")

    def list(self) -> None:
        if {each.id for each in self._memory.list(subject=self._subject)} != set(self._ids):
            raise WrongAnswer("the list is not what was written")

    def remember(self) -> None:
        self._ids.append(self._memory.remember(self._text(), subject=self._subject).id)

    def remember_many(self) -> None:
        for each in self._memory.remember_many({"content": self._text(), "subject": self._subject} for _ in range(20)):
            if isinstance(each, Exception):
                raise each
            self._ids.append(each.id)

    def put_state(self) -> None:
        self._memory.state.put(self._name, {"step": self._random.randrange(1000)})

    def forget(self) -> None:
        ids = [self._ids.popleft() for _ in range(min(8, len(self._ids)))]
        if self._memory.forget(ids).count != len(ids) or self._memory.recheck(ids):
            raise WrongAnswer("a forget missed something")

    def erase(self) -> None:
        subject, count = self._subject, len(self._ids)
        self._subject, self._ids = f"{self._name}-{secrets.token_hex(4)}", deque()
        if self._memory.erase(subject).count != count:
            raise WrongAnswer("an erasure missed something")


def megabytes(pid: int) -> float:
    """With its children, and with shared pages counted once where the system can tell."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total / 2**20


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:,.0f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def run(stack: LocalStack, minutes: float, count: int) -> int:
    """Prints the report as it goes, and gives the number of errors."""
    url, pids = stack.status().url, stack.status().pids
    operator = Memory(url, Keyring.load(stack.settings().keyring).root_token().text)
    tenants = [f"load-{secrets.token_hex(4)}" for _ in range(_TENANTS)]
    keys = [operator.create_key(tenant=tenants[number % _TENANTS], role="admin") for number in range(count)]
    clients = [Client(Memory(url, key.token), number) for number, key in enumerate(keys)]
    stop, started, samples = threading.Event(), time.monotonic(), []
    # The others are the supervisor's children.
    row("Minute", "Calls", "Errors", *(f"{'all' if name == 'supervisor' else name}, MB" for name in pids))
    row(*["---"] * (3 + len(pids)))
    with ThreadPoolExecutor(count) as pool:
        try:
            work = [pool.submit(client.run, stop) for client in clients]
            for number in range(1, _ROWS + 1):
                time.sleep(max(0.0, started + 60 * minutes * number / _ROWS - time.monotonic()))
                samples.append([megabytes(pid) for pid in pids.values()])
                calls = sum(len(times) for client in clients for times in [*client.milliseconds.values()])
                failed = sum(sum([*client.errors.values()]) for client in clients)
                row(f"{(time.monotonic() - started) / 60:.1f}", f"{calls:,}", failed, *samples[-1])
        finally:
            stop.set()
    for each in work:
        each.result()
    growth = (f"{late - middle:+,.0f}" for middle, late in zip(samples[_ROWS // 2 - 1], samples[-1], strict=True))
    row("Second half", "", "", *growth)
    print()
    row("Call", "Count", "Median, ms", "99%, ms")
    row(*["---"] * 4)
    for name in sorted({name for client in clients for name in client.milliseconds}):
        times = [each for client in clients for each in client.milliseconds.get(name, ())]
        row(name, f"{len(times):,}", median(times), percentile(times, 0.99))
    errors = sum((client.errors for client in clients), Counter[str]())
    errors.update(f"{name} was restarted" for name, pid in pids.items() if stack.status().pids.get(name) != pid)
    print(f"\nErrors: {errors.total()}", *(f"{n:>7,} {what}" for what, n in errors.most_common(20)), sep="\n")
    return errors.total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--home", type=Path, help="Use the stack that runs there. It keeps the load's tenants.")
    options = parser.parse_args()
    if options.home:
        sys.exit(bool(run(LocalStack(options.home), options.minutes, options.clients)))
    with tempfile.TemporaryDirectory(prefix="unremember-load-") as home:
        stack = LocalStack(Path(home))
        try:
            # Scrubs lock tables and roll segments, so a few should fall within the run.
            stack.up(env={"UNREMEMBER_SCRUB_EVERY": str(max(60, 60 * options.minutes / 4))})
            sys.exit(bool(run(stack, options.minutes, options.clients)))
        finally:
            stack.down()


if __name__ == "__main__":
    main()
