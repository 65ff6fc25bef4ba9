"""The form that every vector has when it leaves this package."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# On this grid a component fits float16 exactly, and every partial sum of a dot product fits float32 exactly.
# So a score does not depend on the order of the additions, the library or the processor.
GRID = 2048


def finish(vectors: Floats) -> Floats:
    """Scale each row to unit length, and round it to multiples of 1/2048."""
    lengths = np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True))
    # Adding zero turns -0.0 into 0.0, so that equal vectors have equal bytes.
    finished: Floats = np.rint(vectors * (GRID / np.maximum(lengths, 1e-12))) / GRID + 0.0
    return finished


def pack(vectors: Floats) -> bytes:
    """Little-endian float16, row after row. Nothing is lost."""
    return vectors.astype("<f2").tobytes()
