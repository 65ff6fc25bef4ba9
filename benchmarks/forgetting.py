"""How fast memories are hidden, purged and scrubbed."""

import math
import secrets
import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks import seeding
from benchmarks.figures import Figure, latencies, percentile, seconds
from unremember.client import Memory
from unremember.engine import scrubbing
from unremember.engine.desk import open_desk
from unremember.events.writes import Write
from unremember.local.stack import LocalStack
from unremember.model.keyring import Keyring
from unremember.model.requests import Item
from unremember.store.database import connect, value

_EACH = 20  # Memories of one person.


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    size = int(100_000 * scale)
    memory = seeding.new_tenant(stack)
    ids = _people(stack, memory, size)
    few = min(100, size // _EACH // 4)
    times = latencies(memory.forget, ids[: few * _EACH : _EACH])
    yield Figure("forget one memory, median", statistics.median(times), "ms")
    yield Figure("forget one memory, 95th percentile", percentile(times, 0.95), "ms")
    yield from _scrubbing(stack, memory, size, ids[-1])
    yield from _cascade(stack, size, width=size)
    # Each generation waits for the one before it, so a single line takes minutes to write.
    yield from _cascade(stack, size, width=20)


def _write(content: str, **fields: object) -> Write:
    return Write.of(Item.checked({"content": content, **fields}))


def _people(stack: LocalStack, memory: Memory, size: int) -> list[str]:
    writes = (_write(f"Note {n}: {secrets.token_hex(40)}", subject=f"person-{n // _EACH}") for n in range(size))
    return seeding.seed(stack, memory, writes)


def _scrubbing(stack: LocalStack, memory: Memory, size: int, living: str) -> Iterator[Figure]:
    done = threading.Event()
    with open_desk(stack.settings()) as desk, ThreadPoolExecutor(1) as pool:
        reads = pool.submit(latencies, memory.get, (living for _ in iter(partial(done.wait, 0.01), True)))
        try:
            started = time.perf_counter()
            outcome = scrubbing.scrub(desk)
            took = time.perf_counter() - started
        finally:
            done.set()
    assert outcome.needed, "there was nothing to scrub"
    assert not outcome.unverified, outcome.unverified
    yield Figure(f"scrub a store of {size:,}, rewriting {outcome.parts} of 16 parts", took, "s")
    yield Figure("slowest read during that scrub", max(reads.result()), "ms")


def _cascade(stack: LocalStack, size: int, width: int) -> Iterator[Figure]:
    memory = seeding.new_tenant(stack)
    family = [memory.remember("The first of the line").id]
    marker = Keyring.load(stack.settings().keyring).marker(memory.token.tenant)
    generations = math.ceil((size - 1) / width)
    shape = "wide" if generations == 1 else f"{generations:,} deep"

    def writes() -> Iterator[Write]:
        for number in range(1, size):
            write = _write(f"Derived note {number}", derived_from=[family[max(0, number - width)]])
            family.append(marker.request(memory.token.credential, None, write.request_id))
            yield write

    seeding.seed(stack, memory, writes())
    yield Figure(f"hide a lineage of {size:,}, {shape}", seconds(lambda: memory.forget(family[0], timeout=300)), "s")
    with closing(connect(stack.settings())) as db:
        receipt = "SELECT {} FROM receipts WHERE tenant = %(tenant)s"
        tenant, started = {"tenant": memory.token.tenant}, time.perf_counter()
        assert value(db, receipt.format("count"), tenant) == size
        while value(db, receipt.format("purged_at"), tenant) is None:
            time.sleep(0.05)
        yield Figure(f"purge it with its audit entries, {shape}", size / (time.perf_counter() - started), "/s")
