"""Orders the gated memories for a question."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unremember.search.block import Floats, Indices, Marks
from unremember.search.relevance import relevant
from unremember.search.selection import Selection
from unremember.search.signals import Evidence

#: A sixth of the rows get the full score, within these bounds.
_SHORTEST_LIST, _LONGEST_LIST = 128, 1024
#: A lead over every other memory, on its own merits, that no neighbour or manner may overturn.
_CLEAR_LEAD = 1.5
_NUDGE = 0.05
#: The sum of signals that gives a score of one half, and how gently the score approaches 0 and 1.
_MIDDLE, _SPREAD = 5.0, 4.0


class Hit(NamedTuple):
    key: int
    id: str
    score: float
    """Between 0 and 1. It orders the hits of one question, and means little across questions."""
    relevant: bool
    """Whether the memory bears on the question, rather than being the best of a bad lot."""


def rank(
    selection: Selection, query: str, vector: Floats, *, limit: int, now: int, similarity: Floats | None = None
) -> list[Hit]:
    """The best `limit` documents, best first, with ties in the order of their ids.

    `now` is in microseconds since the epoch. `similarity`, if given, has each document's best dot product with
    `vector` in the order of their keys, and the documents then need no vectors.
    """
    if not len(selection) or limit < 1:
        return []
    if similarity is None:
        similarity = selection.similarity(np.asarray(vector, np.float32))
    else:
        similarity = selection.arrange(np.asarray(similarity, np.float32))
    evidence = Evidence(selection, query, similarity, now)
    shortlist = max(min(len(selection) // 6, _LONGEST_LIST), _SHORTEST_LIST, 2 * limit)
    rows = _best(evidence.promise(), selection.id, shortlist)
    totals = evidence.total(rows)
    if (plain := _plain_match(evidence, rows)) is not None:
        totals[plain] = np.maximum(totals[plain], totals[~plain].max() + _NUDGE)
    shifted = totals - _MIDDLE
    scores = np.round(0.5 + 0.5 * shifted / np.hypot(shifted, _SPREAD), 6)
    best = _best(scores, selection.id[rows], limit)
    rows = rows[best]
    columns = selection.key[rows], selection.id[rows], scores[best], relevant(evidence, rows)
    hits = map(Hit, *(column.tolist() for column in columns))
    return sorted(hits, key=lambda hit: (-hit.score, hit.id))


def _best(scores: NDArray[Any], ids: NDArray[np.object_], count: int) -> Indices:
    """Where the highest scores are, in no order. Of those that tie for the last place, the lowest ids get in."""
    if len(scores) <= count:
        return np.arange(len(scores))
    last = np.partition(scores, -count)[-count]
    best = np.flatnonzero(scores >= last)
    if len(best) == count:
        return best
    above, tied = best[scores[best] > last], best[scores[best] == last]
    return np.concatenate([above, tied[np.argsort(ids[tied])[: count - len(above)]]])


def _plain_match(evidence: Evidence, rows: Indices) -> Marks | None:
    """The row that is best on its own, and its equals, if it leads clearly or by both meaning and words."""
    alone, meaning, words = evidence.alone[rows], evidence.meaning[rows], evidence.matches.own[rows]
    leaders = alone == alone.max()
    if leaders.all():
        return None
    if alone.max() - alone[~leaders].max() < _CLEAR_LEAD:
        leaders &= (meaning == meaning.max()) & (words == words.max())
    marks: Marks = leaders
    return marks
