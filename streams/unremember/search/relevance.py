"""Tells a memory that bears on a question from one that is only the best of a bad lot."""

import math

import numpy as np

from unremember.search.block import Indices, Marks
from unremember.search.matches import Scores
from unremember.search.signals import Evidence

#: The similarity of unrelated texts: with no name in common, with a proper name, and with "user".
_CHANCE, _CHANCE_IF_NAMED, _CHANCE_IF_USER = 0.03, 0.44, 0.25
#: For how many rows that counts. The mean of a few rows says little, and is high just where several of them answer.
_CHANCE_ROWS = 7
#: What it adds that the question's topic words occur in this row, and in any row.
_OWN_WORDS, _SEEN_WORDS = 0.27, 0.35
#: The bar rises with the number of rows, because the best of many comes close by luck.
_BAR_START, _BAR_SLOPE, _BAR_CURVE = 0.14, 0.028, 0.005
_LOWEST_BAR, _HIGHEST_BAR = 0.17, 0.65
#: It also rises where all rows are much like the question, as short facts about one name are.
_ALIKE, _BAR_IF_ALIKE = 0.41, 1.0
#: A row that is less close than this, and has none of the words, gains nothing from their being elsewhere.
_FAINT = 0.21


def relevant(evidence: Evidence, rows: Indices) -> Marks:
    """Whether each of these rows is closer to the question, in meaning and words together, than luck explains."""
    matches = evidence.matches
    chance, coverage = _chance(evidence, rows), matches.coverage()[rows]
    closeness = (evidence.similarity[rows] - chance) / np.maximum(1 - chance, 0.05)
    strength = closeness + _OWN_WORDS * coverage + _SEEN_WORDS * matches.seen * ((coverage > 0) | (closeness > _FAINT))
    size = math.log(len(evidence.similarity))
    bar = min(max(_BAR_START + _BAR_SLOPE * size + _BAR_CURVE * size**2, _LOWEST_BAR), _HIGHEST_BAR)
    found: Marks = (strength > bar + _BAR_IF_ALIKE * np.maximum(chance - _ALIKE, 0)) | (coverage > 0.99)
    if matches.has_topic:
        return found
    # "What happened yesterday?" and "What do we know about Ana?" are answered by anything of that day or person.
    if evidence.dated:
        return found | (evidence.date[rows] >= 0.25) | (matches.own[rows] > 0)
    return found | matches.names.rows[rows] | (not matches.names.rows.any())


def _chance(evidence: Evidence, rows: Indices) -> Scores:
    """For each of these rows, the mean similarity of the others, drawn towards what is usual.

    A shared name makes any two texts similar, so rows with the name are compared with each other.
    """
    named, similarity = evidence.matches.names.rows, evidence.similarity
    usual = np.array([_CHANCE, _CHANCE_IF_USER if evidence.matches.names.generic else _CHANCE_IF_NAMED])
    count = np.count_nonzero(named)
    total = similarity.sum(where=named, dtype=np.float64)
    sizes = np.array([len(named) - count, count]) - 1 + _CHANCE_ROWS
    sums = np.array([similarity.sum(dtype=np.float64) - total, total]) + _CHANCE_ROWS * usual
    group = named[rows].astype(np.intp)
    chance: Scores = (sums[group] - similarity[rows]) / sizes[group]
    return chance
