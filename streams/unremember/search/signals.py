"""The signals that make up a memory's score, and what each is worth."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unremember.search import dates, words
from unremember.search.block import Floats, Indices
from unremember.search.matches import Matches, Scores
from unremember.search.selection import Selection

#: A score is the sum of these signals times their weights. docs/recall.md explains each.
WEIGHTS = {
    "meaning": 0.3,
    "words": 0.3,
    "speaker": 2.3,
    "date": 3.7,
    "meaning nearby": 0.6,
    "meaning of the question before": 0.25,
    "words of the passage": 2.1,
    "words of the thread": 1.2,
    "length": 0.5,
    "first person": 0.5,
    "ends with a question": -0.5,
    "opens the thread": 0.4,
    "names something": 0.3,
    "dated event": 1.2,
    "kind of answer": 1.8,
}

#: The rows of a passage, counted from its own, and how much their words count. What came before sets the topic.
_OFFSETS = np.array([0, -1, -2, 1, 2, -3, -4, 3])
_REACH = np.array([1, 0.3, 0.4, 0.2, 0.2, 0.1, 0.1, 0.1])
_NEARBY = 5
#: A memory outside a conversation was chosen to be kept, so it counts as much as a full turn does.
_FULL_TURN = 28
_UNSTATED_TIME = 0.5

_EXPECTED = (
    (re.compile(r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date)\b", re.I), words.TELLS_TIME),
    (re.compile(r"\bhow (?:many|much|old|often)\b", re.I), words.HAS_NUMBER),
    (re.compile(r"\b(?:where|which|who|names?|called)\b", re.I), words.HAS_NAME),
)


class Evidence:
    """What the selected rows have to do with one question."""

    def __init__(self, selection: Selection, question: str, similarity: Floats, now: int) -> None:
        self._selection = selection
        self._expected = next((trait for pattern, trait in _EXPECTED if pattern.search(question)), 0)
        self.matches = Matches(selection, question)
        # In standard deviations, so that the weights hold for any embedder.
        self.meaning: Floats = similarity - similarity.mean()
        self.meaning /= max(float(np.sqrt(np.square(self.meaning).mean())), 1e-4)
        self.date = np.zeros(len(selection), np.float32)
        if periods := dates.periods(question, now):
            self.date = dates.nearness(periods, selection.time)
            self.date[~selection.stated] *= _UNSTATED_TIME
        self._text = (WEIGHTS["meaning"] + WEIGHTS["meaning nearby"]) * self.meaning + (
            WEIGHTS["words"] + WEIGHTS["words of the passage"]
        ) * self.matches.own.astype(np.float32)
        #: Each row's score on its own, with no help from its neighbours or its manner.
        self.alone: Floats = self._text + WEIGHTS["speaker"] * self.matches.speaker + WEIGHTS["date"] * self.date

    def promise(self) -> Floats:
        """A rough score for every row, cheap enough to pick those that deserve the full one."""
        follows = self._selection.follows[1:]
        near = np.maximum(self._text, 0)
        for _ in range(2):
            before, after = near[:-1] * follows, near[1:] * follows
            np.maximum(near[1:], before, out=near[1:])
            np.maximum(near[:-1], after, out=near[:-1])
        promise: Floats = self.alone - 0.5 * (self._text - near)
        return promise

    def signals(self, rows: Indices) -> dict[str, NDArray[Any]]:
        """Every signal in `WEIGHTS` for these rows."""
        selection = self._selection
        around = rows[:, None] + _OFFSETS
        window = around.clip(0, len(selection) - 1)
        thread = selection.thread[rows]
        inside = (window == around) & (selection.thread[window] == thread[:, None])
        answers = inside[:, 1] & (selection.traits[window[:, 1]] & words.ASKS != 0)
        reach = inside * _REACH
        reach[answers, 1] = 1
        meaning = self.meaning[window[:, :_NEARBY]]
        talk, traits, date = selection.talk[rows], selection.traits[rows], self.date[rows]

        def turn_that(trait: int) -> NDArray[np.bool_]:
            return np.logical_and(talk, traits & trait)

        return {
            "meaning": meaning[:, 0],
            "words": self.matches.own[rows],
            "speaker": self.matches.speaker[rows],
            "date": date,
            "meaning nearby": np.where(inside[:, :_NEARBY] & talk[:, None], meaning, meaning[:, :1]).max(axis=1),
            "meaning of the question before": meaning[:, 1] * answers,
            "words of the passage": self.matches.passages(window, reach),
            "words of the thread": self.matches.threads()[thread],
            "length": np.log(np.minimum((selection.length[rows] + 2) / (_FULL_TURN + 2), 2)) * talk,
            "first person": turn_that(words.SPEAKS_OF_SELF) | ~talk,
            "ends with a question": turn_that(words.ENDS_ASKING),
            "opens the thread": talk & ~inside[:, 2],
            "names something": turn_that(words.HAS_NAME) | ~talk,
            "dated event": turn_that(words.TELLS_TIME) * date,
            "kind of answer": turn_that(self._expected),
        }

    def total(self, rows: Indices) -> Scores:
        """The full score of these rows."""
        signals = self.signals(rows)
        scores: Scores = (np.array([signals[name] for name in WEIGHTS], np.float64).T * [*WEIGHTS.values()]).sum(axis=1)
        return scores
