"""The documents that passed the gates, laid out in reading order so that neighbours sit side by side."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unremember.search.block import Block, Floats, Indices, Marks
from unremember.search.words import ASKS

_SPOKEN_SHARE = 0.1
_FEWEST_TURNS = 20


class Selection:
    """All that ranking can see. Nothing that it gives out depends on a document that was not selected."""

    def __init__(self, columns: Mapping[str, NDArray[Any]], blocks: Sequence[Block]) -> None:
        self.key: NDArray[np.int64] = columns["key"]
        self.id: NDArray[np.object_] = columns["id"]
        self.time: NDArray[np.int64] = columns["time"]
        self.stated: Marks = columns["stated"]
        self.traits: NDArray[np.uint8] = columns["traits"]
        self.speaker: NDArray[np.uint32] = columns["speaker"]
        self.length: Floats = columns["length"]
        threads = columns["thread"]
        #: Whether a row continues the thread of the row before it.
        self.follows = np.zeros(len(self), dtype=bool)
        self.follows[1:] = (threads[1:] == threads[:-1]) & (threads[1:] != 0)
        #: Threads numbered from 0. A document without one is a thread of its own.
        self.thread: Indices = np.cumsum(~self.follows) - 1
        spoken = (self.speaker != 0) | (self.traits & ASKS != 0)
        sizes = np.bincount(self.thread)
        talk = (sizes > 1) & (np.bincount(self.thread, spoken) >= _SPOKEN_SHARE * sizes)
        labels, turns = np.unique(self.speaker[self.speaker != 0], return_counts=True)
        regulars = labels[turns >= max(_FEWEST_TURNS, _SPOKEN_SHARE * len(self))]
        #: Whether a row is a turn of a conversation: its thread has speakers or questions, or its speaker says much.
        self.talk: Marks = talk[self.thread] | np.isin(self.speaker, regulars)
        self.mean_length = float(self.length.mean(dtype=np.float64)) if len(self) else 0.0
        self._blocks = blocks
        self._slots: Indices = columns["slot"]
        self._rows = np.full(sum(map(len, blocks)), -1)
        self._rows[self._slots] = np.arange(len(self))

    def __len__(self) -> int:
        return len(self.key)

    def similarity(self, vector: Floats) -> Floats:
        """Each row's best dot product."""
        return np.concatenate([block.similarity(vector) for block in self._blocks])[self._slots]

    def arrange(self, by_key: Floats) -> Floats:
        """Values that are in the order of the keys, put in the order of the rows."""
        if by_key.shape != self.key.shape:
            raise ValueError(f"Got {by_key.size} similarities for {len(self)} documents. Give one for each.")
        values = np.empty_like(by_key)
        values[self._by_key] = by_key
        return values

    def occurrences(self, terms: NDArray[np.uint32]) -> tuple[Indices, Indices, Floats]:
        """For each term in each row that has it: the term's place in `terms`, the row, and how often it occurs."""
        parts, first = [], 0
        for block in self._blocks:
            starts = block.terms.searchsorted(terms)
            sizes = block.terms.searchsorted(terms, "right") - starts
            at = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)
            parts.append((np.arange(len(terms)).repeat(sizes), self._rows[first:][block.holders[at]], block.counts[at]))
            first += len(block)
        places, rows, counts = map(np.concatenate, zip(*parts, strict=True))
        selected = rows >= 0
        return places[selected], rows[selected], counts[selected].astype(np.float32)

    @cached_property
    def _by_key(self) -> Indices:
        return np.argsort(self.key, kind="stable")
