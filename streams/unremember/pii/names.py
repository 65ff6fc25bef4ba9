"""Names, places and addresses, found by a small classifier over the word vectors that the embedder computes anyway.

`training/` makes its weights.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from presidio_analyzer import EntityRecognizer, RecognizerResult

Floats = NDArray[np.float32]

LABELS = ("", "PERSON", "LOCATION", "STREET_ADDRESS")
SHAPES = 14
REACH = 2  # How many words on each side the second layer sees.

# A finding starts at a word that the model is sure of, and takes in the likely words around it.
_SURE = 0.8
_LIKELY = 0.4
# Addresses on the web, paths, files and identifiers in code. A name inside one of them is not reported.
_MACHINE = re.compile(r"@\w+\.|://|\w_\w|(?:^|\W)/\w|/.*/|\\\w|\w\.(?:[a-z]{2,4}\b|[a-z_]+\()|[a-z]\(\)|::")
_SPACE = re.compile(r"[\s,;=\"]|$")


class Window(Protocol):
    @property
    def spans(self) -> Sequence[tuple[int, int]]: ...
    @property
    def states(self) -> Floats: ...
    @property
    def own(self) -> range: ...


class NameRecognizer(EntityRecognizer):
    """A Presidio recognizer that needs no spaCy model. `encode` gives the default embedder's windows of a text."""

    def __init__(self, encode: Callable[[str], Iterable[Window]]) -> None:
        self._encode = encode
        super().__init__(supported_entities=list(LABELS[1:]))

    def load(self) -> None:
        self._weights = _weights()

    def analyze(
        self, text: str, entities: Sequence[str] = LABELS, nlp_artifacts: object = None
    ) -> list[RecognizerResult]:
        results: list[RecognizerResult] = []
        spans: list[tuple[int, int]] = []
        parts = []
        for window in self._encode(text):
            own = slice(window.own.start, window.own.stop)
            spans += window.spans[own]
            parts.append(forward(self._weights, window.states, shapes(text, window.spans))[-1][own])
        chances = np.concatenate(parts)
        for run in _runs(text, spans, chances):
            words = [spans[index] for index in run if text[spans[index][0]].isalnum()]
            if not words:
                continue
            start, end = words[0][0], words[-1][1]
            label = LABELS[1 + int(chances[run, 1:].sum(axis=0).argmax())]
            score = 1 - float(chances[run, 0].min())
            if score >= _SURE and label in entities and _is_prose(text, start, end):
                results.append(RecognizerResult(label, start, end, score))
        return results


def shapes(text: str, spans: Sequence[tuple[int, int]]) -> Floats:
    """What the embedder, which reads lower case and ignores spacing, cannot see of each word."""
    passage = text[spans[0][0] : spans[-1][1]] if spans else ""
    all_lower, all_upper = passage.islower(), passage.isupper()
    rows = []
    for start, end in spans:
        word, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
        rows.append(
            (
                word.istitle(),
                word.isupper(),
                word.islower(),
                word.isdigit(),
                word.isalpha(),
                word.isascii(),
                word[0].isupper(),
                len(word) == 1,
                not before.strip(),
                not after.strip(),
                before in ("", "\n"),
                after in ("", "\n"),
                all_lower,
                all_upper,
            )
        )
    return np.array(rows, dtype=np.float32).reshape(-1, SHAPES)


def forward(
    weights: dict[str, Floats], states: Floats, shape: Floats, places: NDArray[np.int64] | None = None
) -> tuple[Floats, Floats, Floats]:
    """Each word with its neighbours, the layer above that, and the chance of each label.

    `places` spaces the words out, so that training can pass many texts at once.
    """
    places = np.arange(len(states)) if places is None else places
    words = np.maximum(states @ weights["states"] + shape @ weights["shapes"] + weights["bias1"], 0)
    padded = np.zeros((places.max(initial=0) + 2 * REACH + 1, words.shape[1]), dtype=np.float32)
    padded[places + REACH] = words
    context = padded[places[:, None] + np.arange(2 * REACH + 1)].reshape(-1, len(weights["context"]))
    hidden = np.maximum(context @ weights["context"] + weights["bias2"], 0)
    scores = hidden @ weights["labels"] + weights["bias3"]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return context, hidden, odds / odds.sum(axis=1, keepdims=True)


@cache
def _weights() -> dict[str, Floats]:
    with (files(__package__) / "names.npz").open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}


def _runs(text: str, spans: list[tuple[int, int]], chances: Floats) -> list[list[int]]:
    """Neighbouring words on one line that are all a person's name, or all a place."""
    runs: list[list[int]] = []
    was_person = False
    for index in np.flatnonzero(chances[:, 0] <= 1 - _LIKELY).tolist():
        person = bool(chances[index, 1] > chances[index, 2] + chances[index, 3])
        adjacent = runs and runs[-1][-1] == index - 1 and "\n" not in text[spans[index - 1][1] : spans[index][0]]
        if adjacent and person == was_person:
            runs[-1].append(index)
        else:
            runs.append([index])
        was_person = person
    return runs


def _is_prose(text: str, start: int, end: int) -> bool:
    left = _SPACE.search(text[max(start - 80, 0) : start][::-1])
    right = _SPACE.search(text[end : end + 80])
    around = text[start - (left.start() if left else 0) : end + (right.start() if right else 0)]
    return sum(map(str.isalpha, text[start:end])) >= 2 and not all(_MACHINE.search(part) for part in around.split())
