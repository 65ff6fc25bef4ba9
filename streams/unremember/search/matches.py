"""BM25 for one question: over a memory, over the passage around it, and over its thread."""

import numpy as np
from numpy.typing import NDArray

from unremember.search.block import Indices
from unremember.search.names import find_names
from unremember.search.selection import Selection
from unremember.search.words import Word

Scores = NDArray[np.float64]

_SATURATION = 0.6
_LENGTH_EFFECT = 0.4
#: In mean lengths. Without this bound, no word of a long document would count among short facts.
_LONGEST = 2
_PREFIX_SHARE = 0.5
_TOPIC_SHARE = 1.0
_LEAST_TRUST = 0.3
_MOST_PASSAGE_TERMS = 64


class Matches:
    """Where the question's terms occur among the selected rows."""

    def __init__(self, selection: Selection, words: list[Word]) -> None:
        self._selection = selection
        # The whole words come first, so a word and its whole term have the same place.
        terms = [(word.whole, at, 1 - _PREFIX_SHARE * bool(word.prefix), True) for at, word in enumerate(words)]
        terms += [(word.topic, at, _TOPIC_SHARE, True) for at, word in enumerate(words) if word.topic]
        terms += [(word.prefix, at, _PREFIX_SHARE, False) for at, word in enumerate(words) if word.prefix]
        table = np.array(terms, [("term", "u4"), ("word", np.intp), ("share", "f8"), ("covers", "?")])
        places, rows, counts = selection.occurrences(table["term"])
        held = np.bincount(places, minlength=len(table))

        whole = places < len(words)
        self.names = find_names(selection, words, places[whole], rows[whole])
        # A name that heads turn after turn tells who speaks, and would match every greeting too.
        self._shares = table["share"] * ~self.names.labels[table["word"]]
        keep = self._shares[places] > 0
        self._places, self._rows, self._counts = places, rows, counts = places[keep], rows[keep], counts[keep]

        rarity = _rarity(held, len(selection))
        topic = rarity[: len(words)] * ~self.names.words * [not word.vague for word in words]
        #: False for "What do you know about Ana?".
        self.has_topic = bool(topic.any())
        topic /= topic.sum() or 1
        self._coverage = topic[table["word"]] * table["covers"]
        #: The share of the question's topic words, weighted by rarity, that any row has.
        self.seen = float(topic[np.bincount(table["word"], held * table["covers"]) > 0].sum())

        # If no row has the question's main words, a match on a lesser one is likely chance.
        self._trust = (_LEAST_TRUST + (1 - _LEAST_TRUST) * self.seen) if self.has_topic else 1.0
        self._weights = self._weigh(held, len(selection))
        length = np.minimum(selection.length[rows] / (selection.mean_length or 1), _LONGEST)
        stretch = 1 + _LENGTH_EFFECT * (length - 1)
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
        # They come in sorted runs, on which this sort is many times quicker than the one in np.unique.
        pairs = np.sort(self._places * total + self._selection.thread[self._rows], kind="stable")
        firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
        counts, (places, threads) = np.diff(firsts, append=len(pairs)), np.divmod(pairs[firsts], total)
        weights = self._weigh(np.bincount(places, minlength=len(self._shares)), total)
        return np.bincount(threads, weights[places] * counts / (counts + 1), total).astype(np.float64)

    def coverage(self) -> Scores:
        """The share of the question's topic words, weighted by rarity, that each row has. A prefix does not count."""
        return np.minimum(self._sum(self._coverage[self._places]), 1)

    def _weigh(self, held: Indices, total: int) -> Scores:
        """A longer question gives more evidence by its words, but less than in proportion."""
        weights: Scores = _rarity(held, total) * self._shares * (held > 0)
        return weights * (self._trust / float(np.sqrt(weights.sum()) or 1))

    def _sum(self, values: Scores) -> Scores:
        return np.bincount(self._rows, values, len(self._selection)).astype(np.float64, copy=False)


def _rarity(held: Indices, total: int) -> Scores:
    rarity: Scores = np.log1p((total - held + 0.5) / (held + 0.5))
    return rarity
