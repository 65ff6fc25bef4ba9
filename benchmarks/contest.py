"""The work that every system does, in the same order. It imports nothing of Unremember, so the peers can run it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Protocol

from benchmarks import locomo, profiles
from benchmarks.figures import Figure, latencies, percentile, seconds
from benchmarks.locomo import Conversation, Question, Turn

WRITERS = 16
_SINGLES, _CONCURRENT = 200, 640


class System(Protocol):
    def write_many(self, subject: str, turns: Sequence[Turn]) -> None: ...

    def write(self, subject: str, turn: Turn) -> None: ...

    def recall(self, subject: str, question: str) -> list[str]:
        """The ids of the ten best turns."""

    def purge(self, subjects: Sequence[str]) -> None:
        """Returns once their rows are deleted."""


def contest(name: str, system: System, conversations: Sequence[Conversation]) -> Iterator[Figure]:
    turns = [turn for each in conversations for turn in each.turns]
    system.write_many("warm-up", turns[:20])
    system.recall("warm-up", "Is everything loaded?")

    took = sum(seconds(lambda each=each: system.write_many(each.name, each.turns)) for each in conversations)
    yield Figure("Bulk writes", len(turns) / took, "/s", name)

    answers: list[tuple[Question, list[str]]] = []
    asked = [(each.name, question) for each in conversations for question in each.questions]
    times = latencies(lambda ask: answers.append((ask[1], system.recall(ask[0], ask[1].text))), asked)
    score = locomo.score(answers)
    yield Figure("Recall, p50", percentile(times, 0.5), "ms", name)
    yield Figure("Recall, p99", percentile(times, 0.99), "ms", name)
    yield Figure("recall@10", score.recall, "", name)
    yield Figure("Questions with any evidence found", score.any_found, "", name)
    yield Figure("Questions with all evidence found", score.all_found, "", name)

    yield from _plain_facts(name, system)

    some = turns[-_CONCURRENT:]
    with ThreadPoolExecutor(WRITERS) as writers:
        took = seconds(lambda: list(writers.map(lambda n: system.write(f"w{n % WRITERS}", some[n]), range(len(some)))))
    yield Figure(f"{WRITERS} concurrent writers", len(some) / took, "/s", name)

    times = latencies(lambda turn: system.write("one-by-one", turn), turns[:_SINGLES])
    yield Figure("One write at a time, p50", percentile(times, 0.5), "ms", name)

    took = seconds(lambda: system.purge([each.name for each in conversations]))
    yield Figure("Purging", len(turns) / took, "/s", name)


def _plain_facts(name: str, system: System) -> Iterator[Figure]:
    """One person's sixty facts, with no thread or speaker, each asked for in other words than its own."""
    topics = profiles.topics()
    system.write_many("facts", [Turn(each.key, None, None, each.values[0]) for each in topics])
    found = [(each.key, system.recall("facts", each.questions[1])) for each in topics]
    for most in (1, 5):
        yield Figure(f"Plain facts, recall@{most}", fmean(key in ids[:most] for key, ids in found), "", name)
