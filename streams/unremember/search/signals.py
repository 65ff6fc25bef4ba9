"""The signals that make up a memory's score, and what each is worth."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unremember.search import dates, words
from unremember.search.block import Floats, Indices, Marks
from unremember.search.matches import Matches, Scores
from unremember.search.selection import Selection

#: A score is the sum of these signals times their weights. docs/recall.md explains each.
WEIGHTS = {
    "meaning": 0.3,
    "meaning of a fact": 0.6,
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
#: What the weights above come to for a memory that has no thread.
_MEANING_ALONE, _WORDS_ALONE = 1.5, 3.6

#: The rows of a passage, counted from its own, and how much their words count. What came before sets the topic.
_OFFSETS = np.array([0, -1, -2, 1, 2, -3, -4, 3])
_REACH = np.array([1, 0.3, 0.4, 0.2, 0.2, 0.1, 0.1, 0.1])
_NEARBY = 5
#: A memory outside a conversation was chosen to be kept, so it counts as much as a full turn does.
_FULL_TURN = 28
_UNSTATED_TIME = 0.5
#: Outside a conversation a text stands by itself: the words of its neighbours count for less.
_FACT_REACH = 0.2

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
        periods, date_words = dates.periods(question, now)
        self.matches = Matches(selection, words.question_words(question, date_words))
        self.similarity = similarity
        # In standard deviations, so that the weights hold for any embedder.
        self.meaning: Floats = similarity - similarity.mean()
        self.meaning /= max(float(np.sqrt(np.square(self.meaning).mean())), 1e-4)
        #: Whether the question names a day, a week, a month or a year.
        self.dated = bool(periods)
        self.date = np.zeros(len(selection), np.float32)
        if periods:
            self.date = dates.nearness(periods, selection.time)
            self.date[~selection.stated] *= _UNSTATED_TIME
        self._text = _MEANING_ALONE * self.meaning + _WORDS_ALONE * self.matches.own.astype(np.float32)
        #: Each row's score on its own, with no help from its neighbours or its manner.
        self.alone: Floats = self._text + WEIGHTS["speaker"] * self.matches.names.speaker + WEIGHTS["date"] * self.date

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
        talk, traits, date = selection.talk[rows], selection.traits[rows], self.date[rows]
        reach = inside * _REACH
        reach[~talk, 1:] *= _FACT_REACH
        reach[answers, 1] = 1
        meaning, own = self.meaning[window[:, :_NEARBY]], self.matches.own[rows]

        def turn_that(trait: int) -> Marks:
            found: Marks = talk & (traits & trait != 0)
            return found

        return {
            "meaning": meaning[:, 0],
            "meaning of a fact": meaning[:, 0] * ~talk,
            "words": own,
            "speaker": self.matches.names.speaker[rows],
            "date": date,
            "meaning nearby": np.where(inside[:, :_NEARBY] & talk[:, None], meaning, meaning[:, :1]).max(axis=1),
            "meaning of the question before": meaning[:, 1] * answers,
            "words of the passage": self.matches.passages(window, reach),
            "words of the thread": np.where(talk, self.matches.threads()[thread], own),
            "length": np.log(np.minimum((selection.length[rows] + 2) / (_FULL_TURN + 2), 2)) * talk,
            "first person": turn_that(words.SPEAKS_OF_SELF) | ~talk,
            "ends with a question": turn_that(words.ENDS_ASKING),
            "opens the thread": talk & ~inside[:, 2] & (inside[:, 1] | inside[:, 3]),
            "names something": turn_that(words.HAS_NAME) | ~talk,
            "dated event": turn_that(words.TELLS_TIME) * date,
            "kind of answer": turn_that(self._expected),
        }

    def total(self, rows: Indices) -> Scores:
        """The full score of these rows."""
        signals = self.signals(rows)
        scores: Scores = (np.array([signals[name] for name in WEIGHTS], np.float64).T * [*WEIGHTS.values()]).sum(axis=1)
        return scores
