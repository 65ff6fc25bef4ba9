"""Fits the weights of recall's signals to conversations, and scores each with weights fitted to the others.

Run `python -m benchmarks.fit_ranking FOLDER`. It needs the embedder, and no running stack.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import locomo
from unremember.embedding.load import load_embedder
from unremember.model.settings import Settings
from unremember.search import signals
from unremember.search.block import Floats
from unremember.search.corpus import Corpus, Document
from unremember.search.matches import Scores
from unremember.search.ranking import rank
from unremember.search.selection import Selection
from unremember.search.words import encode

#: These keep their weights: they are there for plain facts, of which conversations teach nothing.
FIXED = ("words", "meaning of a fact")


class Sample(NamedTuple):
    selection: Selection
    now: int
    questions: list[tuple[locomo.Question, Floats]]


def prepare(conversations: Sequence[locomo.Conversation]) -> list[Sample]:
    embed = load_embedder(Settings()).embed_query
    samples = []
    for _, turns, questions in conversations:
        vectors = [embed(turn.text).astype("<f2") for turn in turns]
        documents = [
            Document(
                key,
                turn.id,
                turn.session,
                int(turn.said_at.timestamp() * 1e6),
                True,
                encode(turn.text),
                vector.tobytes(),
            )
            for key, (turn, vector) in enumerate(zip(turns, vectors, strict=True))
        ]
        corpus = Corpus(documents, len(vectors[0]))
        samples.append(Sample(corpus.select(corpus.keys), documents[-1].time, [(q, embed(q.text)) for q in questions]))
    return samples


def fit(samples: Sequence[Sample]) -> dict[str, float]:
    """The weights under which a softmax over each conversation's turns finds the evidence most likely."""
    cases: list[tuple[Scores, Scores]] = []
    for selection, now, questions in samples:
        for question, vector in questions:
            evidence = signals.Evidence(selection, question.text, selection.similarity(vector), now)
            found = evidence.signals(np.arange(len(selection)))
            wanted = np.array([turn in question.evidence for turn in selection.id])
            cases.append((np.array([found[name] for name in signals.WEIGHTS], np.float64).T, wanted / wanted.sum()))
    free = np.array([name not in FIXED for name in signals.WEIGHTS])
    weights = np.array([*signals.WEIGHTS.values()]) * ~free
    for _ in range(30):  # Newton's method, in steps short enough to be safe from a start at zero.
        slope, curve = weights.copy(), np.eye(len(weights))
        for values, target in cases:
            totals = values @ weights
            chances = np.exp(totals - np.logaddexp.reduce(totals))
            centred = values - chances @ values
            slope += (chances - target) @ values
            curve += centred.T * chances @ centred
        step = np.linalg.solve(curve[free][:, free], slope[free])
        weights[free] -= step / max(1, np.abs(step).max() * 2)
    return dict(zip(signals.WEIGHTS, weights.round(2).tolist(), strict=True))


def ask(sample: Sample) -> list[tuple[locomo.Question, list[str]]]:
    return [
        (question, [hit.id for hit in rank(sample.selection, question.text, vector, limit=10, now=sample.now)])
        for question, vector in sample.questions
    ]


def main(folder: Path) -> None:
    samples = prepare(locomo.load(folder))
    print("With today's weights:", locomo.score(answer for sample in samples for answer in ask(sample)))
    print("Fitted to all:", fit(samples))
    answers = []
    for left_out in samples:
        signals.WEIGHTS.update(fit([sample for sample in samples if sample is not left_out]))
        answers += ask(left_out)
    print("Each left out in turn:", locomo.score(answers))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
