"""Tells a memory that bears on a question from one that is only the best of a bad lot."""

import numpy as np
from numpy.typing import NDArray

from unremember.search.block import Floats, Indices
from unremember.search.signals import Evidence


def relevant(evidence: Evidence, similarity: Floats, rows: Indices) -> NDArray[np.bool_]:
    """Whether each of these rows is close enough, in meaning and words together."""
    return similarity[rows] + 0.5 * evidence.matches.coverage()[rows] > 0.3
