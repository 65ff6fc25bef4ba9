"""Unremember beside its peers, on LoCoMo. Ours runs with default settings, through the public client."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from benchmarks import locomo, peers, pii
from benchmarks.contest import contest
from benchmarks.figures import Figure
from benchmarks.locomo import Turn
from benchmarks.seeding import new_tenant
from unremember.local.stack import LocalStack
from unremember.store import ledger
from unremember.store.database import connect


class Ours:
    def __init__(self, stack: LocalStack) -> None:
        self._settings, self._memory = stack.settings(), new_tenant(stack)

    def write_many(self, subject: str, turns: Sequence[Turn]) -> None:
        for outcome in self._memory.remember_many(fields_of(subject, turn) for turn in turns):
            if isinstance(outcome, Exception):
                raise outcome

    def write(self, subject: str, turn: Turn) -> None:
        self._memory.remember(**fields_of(subject, turn))

    def recall(self, subject: str, question: str) -> list[str]:
        return [each.metadata["turn"] for each in self._memory.recall(question, subject=subject, limit=10)]

    def purge(self, subjects: Sequence[str]) -> None:
        receipts = [self._memory.forget(subject=subject).id for subject in subjects]
        with closing(connect(self._settings)) as db:
            while len(ledger.finished(db, receipts)) < len(receipts):
                time.sleep(0.01)


def fields_of(subject: str, turn: Turn) -> dict[str, object]:
    said = {"content": turn.text, "thread": turn.session, "valid_from": turn.said_at, "metadata": {"turn": turn.id}}
    return {"subject": subject, "type": "episodic", **said}


def measure(stack: LocalStack, data: Path, scale: float, *, alone: bool = False) -> Iterator[Figure]:
    conversations = locomo.load(data / "locomo")
    count = math.ceil(min(scale, 1) * len(conversations))
    yield from contest("Unremember", Ours(stack), conversations[:count])
    yield from pii.measure(data, alone=alone)
    for our_embedder in () if alone else (False, True):
        for name in peers.PEERS:
            yield from peers.run(stack.settings(), name, data / "locomo", count, our_embedder=our_embedder)
