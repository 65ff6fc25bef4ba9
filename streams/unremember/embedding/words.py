"""The default model, read word by word: one pass gives a text's vectors and what the scan needs to find names."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np

from unremember.embedding.files import ModelFiles
from unremember.embedding.network import OVERLAP, WINDOW, Network
from unremember.embedding.vectors import Floats

# Early layers know what a word is, and later ones what it does in its sentence. The last is always returned.
_TAPS = [f"/encoder/layer.{layer}/output/LayerNorm/Add_1_output_0" for layer in (0, 2, 4)]

# The tokenizer gives no offsets, so words are cut here, where it would cut them. A run of one sign is one word.
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f]){1,100}|(\S)\1*")
_WORD_TOKENS = 48
# Prose of the greatest length allowed has about 16,000 tokens. Noise can have four times as many, and is thinned.
_TEXT_TOKENS = 20_000


@dataclass(frozen=True, slots=True)
class Window:
    spans: list[tuple[int, int]]  # Where each word stands in the text.
    states: Floats  # One row per word.
    own: range  # The words that no other window sees with more context.
    vector: Floats


class WordEncoder:
    def __init__(self, files: ModelFiles, pool: Executor) -> None:
        self._network = Network(files, _TAPS)
        self._pool = pool
        self.identity = self._network.identity

    def windows(self, text: str) -> Iterator[Window]:
        """Overlapping windows that reach the end of the text. There is always at least one."""
        spans, words = self._words(text)
        cuts = _cuts([0, *accumulate(map(len, words))])

        def encode(index: int) -> Window:
            start, end = cuts[index]
            first = (start + cuts[index - 1][1]) // 2 if index else start
            last = (end + cuts[index + 1][0]) // 2 if index + 1 < len(cuts) else end
            return self._encode(spans[start:end], words[start:end], range(first - start, last - start))

        return iter([encode(0)]) if len(cuts) == 1 else self._pool.map(encode, range(len(cuts)))

    def _words(self, text: str) -> tuple[list[tuple[int, int]], list[list[int]]]:
        tokens = self._network.tokens
        words = [
            (match.span(), ids[:_WORD_TOKENS])
            for match in _WORD.finditer(text)
            if (ids := tokens(match[0][:3] if match[1] else match[0]))
        ]
        if sum(len(ids) for _, ids in words) > _TEXT_TOKENS:
            words = [(span, ids) for span, ids in words if text[span[0]].isalnum()]
            longest = _WORD_TOKENS
            while longest > 1 and sum(min(len(ids), longest) for _, ids in words) > _TEXT_TOKENS:
                longest //= 2
            words = [(span, ids[:longest]) for span, ids in words]
        return [span for span, _ in words], [ids for _, ids in words]

    def _encode(self, spans: list[tuple[int, int]], words: list[list[int]], own: range) -> Window:
        vector, layers = self._network.run(list(chain.from_iterable(words)))
        edges = np.array([*accumulate(map(len, words), initial=len(self._network.opening))])
        tokens = np.concatenate(layers, axis=1)
        states = tokens[edges[:-1]]
        for index, ids in enumerate(words):
            if len(ids) > 1:
                states[index] = tokens[edges[index] : edges[index + 1]].sum(axis=0) / len(ids)
        return Window(spans, states, own, vector)


def _cuts(edges: list[int]) -> list[tuple[int, int]]:
    """Ranges of words that fit a window, given the number of tokens before each word."""
    cuts, start = [], 0
    while True:
        end = bisect_right(edges, edges[start] + WINDOW) - 1
        cuts.append((start, end))
        if end == len(edges) - 1:
            return cuts
        start = bisect_left(edges, edges[end] - OVERLAP)
