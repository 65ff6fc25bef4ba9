"""BM25 for one question: over a memory, over the passage around it, and over its thread."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from unremember.search.block import Indices
from unremember.search.selection import Selection
from unremember.search.words import terms

Scores = NDArray[np.float64]

_SATURATION = 0.6
_LENGTH_EFFECT = 0.4
_PREFIX_SHARE = 0.5
_MOST_PASSAGE_TERMS = 64


class Matches:
    """Where the question's terms occur among the selected rows."""

    def __init__(self, selection: Selection, question: str) -> None:
        self._selection = selection
        asked = terms(question)
        prefixes = [term.prefix for term in asked if term.prefix is not None]
        wanted = [term.whole for term in asked] + prefixes
        places, rows, counts = selection.occurrences(wanted)

        #: How far each row is by, or about, a speaker whom the question names.
        self.speaker = np.zeros(len(selection), np.float32)
        labels = selection.speaker[rows]
        speakers = np.flatnonzero(np.bincount(places[labels == np.array(wanted, np.uint32)[places]]))
        shares = [1.0 if term.prefix is None else 1 - _PREFIX_SHARE for term in asked] + [_PREFIX_SHARE] * len(prefixes)
        # In "What did Ana tell Ben?" it is Ana who speaks.
        for place in speakers[::-1].tolist():
            about = rows[(places == place) & ((labels == wanted[place]) | (labels == 0))]
            self.speaker[about] = 1.0 if place == speakers[0] else 0.5
        # A name that heads half of all turns tells who speaks, and nothing of the topic.
        held = np.bincount(places, minlength=len(wanted))
        names = {term for place in speakers.tolist() if held[place] > 2 for term in asked[place]}
        topical = np.array([term not in names for term in wanted], dtype=bool)
        if names:
            keep = topical[places]
            places, rows, counts = places[keep], rows[keep], counts[keep]
        self._places, self._rows, self._counts = places, rows, counts

        self._shares = np.array(shares) * topical
        rarity = _rarity(held, len(selection))
        self._weights = _balanced(rarity * self._shares * (held > 0))
        self._wholes = (rarity * topical)[: len(asked)]
        stretch = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * selection.length[rows] / (selection.mean_length or 1)
        self.own: Scores = self._sum(self._weights[places] * counts / (counts + _SATURATION * stretch))

    def passages(self, window: Indices, reach: Scores) -> Scores:
        """The score of each passage, which is a line of rows in `window` whose words count as much as `reach` says."""
        heaviest = np.argsort(-self._weights, kind="stable")[:_MOST_PASSAGE_TERMS]
        # The last line and column of the table take the rows and terms that no passage needs.
        line = np.full(len(self._selection), window.size)
        line[window.ravel()] = np.arange(window.size)
        column = np.full(len(self._weights), len(heaviest))
        column[heaviest] = np.arange(len(heaviest))
        table = np.zeros((window.size + 1, len(heaviest) + 1))
        table[line[self._rows], column[self._places]] = self._counts
        counts = np.einsum("prt,pr->pt", table.take(line[window], axis=0), reach)[:, :-1]
        scores: Scores = (counts / (counts + _SATURATION) * self._weights[heaviest]).sum(axis=1)
        return scores

    def threads(self) -> Scores:
        """The score of each thread, for which a term is rare if few threads have it."""
        total = int(self._selection.thread[-1]) + 1
        pairs, counts = np.unique(self._places * total + self._selection.thread[self._rows], return_counts=True)
        places, threads = np.divmod(pairs, total)
        held = np.bincount(places, minlength=len(self._shares))
        weights = _balanced(_rarity(held, total) * self._shares * (held > 0))
        return np.bincount(threads, weights[places] * counts / (counts + 1), total).astype(np.float64)

    def coverage(self) -> Scores:
        """The share of the question's topic words, weighted by rarity, that each row has in whole."""
        weights = np.zeros(len(self._weights))
        weights[: len(self._wholes)] = self._wholes / (self._wholes.sum() or 1)
        return self._sum(weights[self._places])

    def _sum(self, values: Scores) -> Scores:
        return np.bincount(self._rows, values, len(self._selection)).astype(np.float64, copy=False)


def _rarity(held: NDArray[Any], total: int) -> Scores:
    rarity: Scores = np.log1p((total - held + 0.5) / (held + 0.5))
    return rarity


def _balanced(weights: Scores) -> Scores:
    """A longer question gives more evidence by its words, but less than in proportion."""
    return weights / float(np.sqrt(weights.sum()) or 1)
