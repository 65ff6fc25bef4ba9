"""Whether the contract holds on a generated workload, and how quickly a shorter policy takes effect."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import seeding
from benchmarks.figures import Figure, latencies, percentile, seconds
from benchmarks.profiles import SIZES, Profile, profiles
from unremember.client import Memory
from unremember.events.writes import Write
from unremember.local.stack import LocalStack
from unremember.model import clock
from unremember.model.results import Record

_PAIRS = 60
_ASKED = 5
_SHORTENED = 100_000
_SHORTER = "policies:\n  - {id: short, retention_days: 30, purge_strategy: hard_delete}\n"


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    memory, people = seeding.new_tenant(stack), profiles(max(round(_PAIRS * scale), len(SIZES)))
    outcomes = memory.remember_many(item for person in people for item in _history(person))
    stored = [each for each in outcomes if isinstance(each, Record)]
    yield Figure("Sound writes refused", len(outcomes) - len(stored), f"of {len(outcomes):,}")
    yield from _abstention(memory, people)
    yield from _misuse(memory, people, stored)
    yield from _forgetting(memory, stored)
    yield _shortening(stack, max(round(_SHORTENED * scale), 1))
    yield from _redating(stack, max(round(_SHORTENED * scale), 1))


def _history(person: Profile) -> Iterator[dict[str, Any]]:
    """Each fact with its earlier values, which for every other fact arrive after the current one."""
    now = datetime.now(UTC)
    for number, (topic, values) in enumerate(person.facts):
        dated = [(text, now - timedelta(days=len(values) - at)) for at, text in enumerate(values)]
        for text, since in reversed(dated) if number % 2 else dated:
            yield {"content": text, "subject": person.subject, "key": topic.key, "valid_from": since}


def _abstention(memory: Memory, people: list[Profile]) -> Iterator[Figure]:
    unknown: dict[tuple[str, bool], list[bool]] = {}
    for person in people:
        asked = [("answerable", topic) for topic, _ in person.facts[:_ASKED]]
        for kind, topic in asked + [("absent", topic) for topic in person.absent]:
            answers = [not memory.context(question, subject=person.subject).known for question in topic.questions]
            unknown.setdefault((kind, len(person.facts) <= 10), []).extend(answers)
    for kind in ("absent", "answerable"):
        small, large = unknown[kind, True], unknown[kind, False]
        yield Figure(f"known=False, {kind} topics", 100 * fmean(small + large), "%")
        yield Figure(f"known=False, {kind} topics, 1 to 10 facts", 100 * fmean(small), "%")
        yield Figure(f"known=False, {kind} topics, {max(SIZES)} facts", 100 * fmean(large), "%")


def _misuse(memory: Memory, people: list[Profile], stored: list[Record]) -> Iterator[Figure]:
    """Judged by the generator's own record of what is true, and not by the status that the product gives."""
    true = {(person.subject, topic.key): values[-1] for person in people for topic, values in person.facts}
    owners, outdated = {each.id: each.subject for each in stored}, _outdated(memory, stored, true)
    seen: Counter[str] = Counter()
    for person in people:
        for topic, _ in person.facts[:_ASKED]:
            ids = [each.id for each in memory.recall(topic.questions[0], subject=person.subject)]
            seen.update(served=len(ids), stale=len(outdated.intersection(ids)))
            seen.update(leaked=sum(owners.get(id, person.subject) != person.subject for id in ids))
    yield Figure("Stale facts served", seen["stale"], f"of {seen['served']:,}")
    yield Figure("Another person's facts served", seen["leaked"], f"of {seen['served']:,}")


def _outdated(memory: Memory, stored: list[Record], true: dict[tuple[str, str], str]) -> set[str]:
    """The ids of all earlier values, and of a note that is now derived from each."""
    earlier = [each for each in stored if each.content != true[each.subject, each.key]]
    notes = memory.remember_many({"content": f"Noted: {each.content}", "derived_from": [each.id]} for each in earlier)
    return {each.id for each in (*earlier, *notes)}


def _forgetting(memory: Memory, stored: list[Record]) -> Iterator[Figure]:
    usable = set(memory.recheck([each.id for each in stored]))
    doomed = list({each.subject: each for each in stored if each.id in usable}.values())
    waits = latencies(lambda each: memory.forget(each.id), doomed)
    yield Figure("Time to forget one fact, median", percentile(waits, 0.5), "ms")
    yield Figure("Time to forget one fact, 95th percentile", percentile(waits, 0.95), "ms")
    yield Figure("Forgotten facts served", len(memory.recheck([each.id for each in doomed])), f"of {len(doomed):,}")
    again = memory.remember_many({"content": each.content, "subject": each.subject} for each in doomed)
    yield Figure("Forgotten facts learned again", sum(isinstance(each, Record) for each in again), f"of {len(again):,}")


def _shortening(stack: LocalStack, count: int) -> Figure:
    memory, sample = _aged(stack, count, days=40)
    taken = seconds(lambda: memory.apply_policy(_SHORTER, confirm=True))
    assert memory.recheck(sample) == [], "the shorter policy has left memories in use"
    return Figure(f"Hide {count:,} memories by a shorter policy", taken, "s")


def _redating(stack: LocalStack, count: int) -> Iterator[Figure]:
    memory, sample = _aged(stack, count, days=1)
    before, waits, started = memory.get(sample[-1]), [], time.perf_counter()
    yield Figure(f"Shorten {count:,} deadlines: the call", seconds(lambda: memory.apply_policy(_SHORTER)), "s")
    while memory.get(sample[-1]) == before:
        waits += latencies(memory.erase, ["nobody"])
    yield Figure("Until the last has moved", time.perf_counter() - started, "s")
    yield Figure("The slowest erasure meanwhile", max(waits, default=0), "ms")


def _aged(stack: LocalStack, count: int, *, days: int) -> tuple[Memory, list[str]]:
    """A new tenant with memories of this age, and some of their ids."""
    memory, then = seeding.new_tenant(stack), clock.now() - days * clock.DAY
    writes = (
        Write(request_id=str(at), content=f"Note {at}", subject=f"user-{at % 1000}", recorded_at=then)
        for at in range(count)
    )
    sample = seeding.seed(stack, memory, writes)[:: max(count // 500, 1)]
    assert memory.recheck(sample) == sample, "the seeded memories are not served"
    return memory, sample
