"""How recall, erasure and the gate behave as data grows, and during an import."""

import threading
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks import locomo
from benchmarks.figures import Figure, latencies, percentile, seconds
from benchmarks.seeding import new_tenant, seed
from benchmarks.versus import fields_of
from unremember.events.writes import Write
from unremember.local.processes import holds_within
from unremember.local.stack import LocalStack

_EACH = 20  # Memories of each of the other people.


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    person, *others = locomo.load(data / "locomo")
    turns = [turn for each in others for turn in each.turns]
    questions = [question.text for question in person.questions]
    memory = new_tenant(stack)
    memory.remember_many(fields_of("one", turn) for turn in person.turns)

    def fill(name: str, count: int, subjects: int) -> float:
        writes = (
            Write(request_id=f"{name}{n}", content=f"{turn.text} {n}", subject=f"{name}{n % subjects}")
            for n, turn in enumerate(islice(cycle(turns), count))
        )
        return seconds(lambda: seed(stack, memory, writes))

    def recalls(subject: str, rounds: int = 3) -> list[float]:
        return latencies(lambda question: memory.recall(question, subject=subject), questions * rounds)

    def one_person(size: int, name: str) -> Iterator[Figure]:
        _rest()
        yield Figure(f"One person's recall among {size:,}, p50", percentile(recalls("one"), 0.5), "ms")
        times = latencies(memory.erase, (f"{name}{n}" for n in range(min(30, size // _EACH // 4))))
        yield Figure(f"Erase a person with {_EACH} memories among {size:,}, p50", percentile(times, 0.5), "ms")

    importing = threading.Thread(target=memory.remember_many, args=([fields_of("new", turn) for turn in turns],))
    importing.start()
    during = []
    while importing.is_alive():
        during += recalls("one", 1)
    yield Figure("Recall during an import, p99", percentile(during, 0.99), "ms")

    small, scope, rest = int(10_000 * min(scale, 1)), int(100_000 * min(scale, 1)), int(200_000 * scale)
    fill("few", small, small // _EACH)
    yield from one_person(small, "few")
    yield Figure("Gate and projection alone", scope / fill("wide", scope, 1), "/s")
    yield Figure(
        f"First recall in a scope of {scope:,}", 1000 * seconds(lambda: memory.recall("hi", subject="wide0")), "ms"
    )
    yield Figure(f"Recall in a scope of {scope:,}, p50", percentile(recalls("wide0", 1), 0.5), "ms")
    written: list[str] = []
    for name, change in {
        "a write to it": lambda n: written.append(memory.remember(f"One more, number {n}", subject="wide0").id),
        "a forget in it": lambda _: memory.forget(written.pop()),
    }.items():
        times = []
        for n, question in enumerate(questions[:10]):
            change(n)
            times += latencies(lambda question: memory.recall(question, subject="wide0"), [question])
        yield Figure(f"The same, straight after {name}, p50", percentile(times, 0.5), "ms")
    fill("many", rest - scope - small, (rest - scope - small) // _EACH)
    yield from one_person(rest, "many")


def _rest() -> None:
    """Until vacuuming, compacting and mirroring have caught up with a load, or for two minutes."""
    holds_within(120, lambda: psutil.cpu_percent(3) < 10)
