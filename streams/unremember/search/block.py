"""The bulky part of a corpus, its word index and vectors, in pieces that later versions of the corpus share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]
Marks = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Block:
    """Documents numbered from 0. `terms` is sorted, and has `holders` and `counts` beside it."""

    terms: NDArray[np.uint32]
    holders: NDArray[np.int32]
    counts: NDArray[np.uint16]
    windows: Indices
    vectors: Floats

    @classmethod
    def build(cls, terms: NDArray[np.uint32], lengths: Indices, windows: Indices, vectors: Floats) -> Self:
        """Index documents whose terms and vectors lie end to end, `lengths` and `windows` of them to each."""
        holders = np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)
        pairs, counts = np.unique(terms.astype(np.uint64) << np.uint64(32) | holders, return_counts=True)
        return cls(
            (pairs >> np.uint64(32)).astype(np.uint32),
            pairs.astype(np.int32),
            np.minimum(counts, 65_535).astype(np.uint16),
            windows,
            vectors,
        )

    @classmethod
    def join(cls, blocks: Sequence[Self]) -> Self:
        """One block with the documents of all, numbered in the same order."""
        firsts = np.cumsum([0, *map(len, blocks)]).tolist()
        terms = np.concatenate([block.terms for block in blocks])
        order = np.argsort(terms, kind="stable")
        return cls(
            terms[order],
            np.concatenate([block.holders + first for block, first in zip(blocks, firsts, strict=False)])[order],
            np.concatenate([block.counts for block in blocks])[order],
            np.concatenate([block.windows for block in blocks]),
            np.concatenate([block.vectors for block in blocks]),
        )

    def __len__(self) -> int:
        return len(self.windows)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self.terms, self.holders, self.counts, self.windows, self.vectors))

    def only(self, keep: Marks) -> Self:
        """The marked documents, renumbered, with no trace of the others."""
        if keep.all():
            return self
        held = keep[self.holders]
        return type(self)(
            self.terms[held],
            (np.cumsum(keep, dtype=np.int32) - 1)[self.holders[held]],
            self.counts[held],
            self.windows[keep],
            self.vectors[np.repeat(keep, self.windows)],
        )

    def similarity(self, vector: Floats) -> Floats:
        """Each document's best dot product."""
        if not self.windows.all():
            raise ValueError("These documents have no vectors. Pass their `similarity` to rank them.")
        products: Floats = self.vectors @ vector
        if len(products) == len(self):
            return products
        return np.maximum.reduceat(products, np.cumsum(self.windows) - self.windows)
