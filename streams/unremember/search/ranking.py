"""Orders the gated memories for a question."""

from typing import NamedTuple

import numpy as np

from unremember.search.block import Floats
from unremember.search.selection import Selection
from unremember.search.words import terms


class Hit(NamedTuple):
    key: int
    id: str
    score: float
    relevant: bool


def rank(
    selection: Selection, query: str, vector: Floats, *, limit: int, now: int, similarity: Floats | None = None
) -> list[Hit]:
    """The best `limit` documents, best first, with ties in the order of their ids."""
    if not len(selection) or limit < 1:
        return []
    if similarity is None:
        close = selection.similarity(np.asarray(vector, np.float32))
    else:
        close = selection.arrange(np.asarray(similarity, np.float32))
    wanted = terms(query)
    places, rows, counts = selection.occurrences(wanted)
    held = np.bincount(places, minlength=len(wanted))
    rarity = np.log1p((len(selection) - held + 0.5) / (held + 0.5))
    words = np.bincount(rows, rarity[places] * counts / (counts + 0.5), len(selection)) / (rarity.sum() + 1e-9)
    own = np.maximum(close, 0) + words
    total = own.copy()
    total[1:] += 0.4 * np.where(selection.follows[1:], np.maximum(own[:-1] - own[1:], 0), 0)
    scores = np.round(total / (1 + total), 6)
    best = np.flatnonzero(scores >= np.partition(scores, -min(limit, len(scores)))[-min(limit, len(scores))])
    hits = [Hit(int(selection.key[r]), selection.id[r], float(scores[r]), bool(own[r] > 0.25)) for r in best]
    return sorted(hits, key=lambda hit: (-hit.score, hit.id))[:limit]
