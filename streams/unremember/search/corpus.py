"""The features of a scope's memories, kept in RAM between recalls."""

import struct
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from unremember.search.block import Block
from unremember.search.selection import Selection
from unremember.search.words import HEADER

_SIGN = 1 << 63
_ROW_BYTES = 130  # For its id, and its part of the selection of all rows.


class Document(NamedTuple):
    key: int
    """Unique, and rises with the order of arrival."""
    id: str
    thread: str | None
    time: int
    """Valid from, in microseconds since the epoch."""
    stated: bool
    """Whether the writer gave that time."""
    words: bytes
    """From `words.encode`."""
    vectors: bytes
    """Little-endian float16, a row for each window of the text. Empty if `rank` will be given the similarities."""


class Corpus:
    """Never changes, so threads can share it. How it was put together has no effect on any score."""

    def __init__(self, documents: Sequence[Document], dimensions: int) -> None:
        self._dimensions = dimensions
        # The small columns are in reading order: by thread, time and arrival. `slot` finds a row in the blocks.
        self._columns, block = _read(documents, dimensions)
        self._blocks: tuple[Block, ...] = (block,)
        self.keys: NDArray[np.int64] = _sorted(self._columns["key"])

    @property
    def nbytes(self) -> int:
        """Roughly the memory that this corpus holds."""
        parts: list[Block | NDArray[Any]] = [*self._blocks, *self._columns.values(), self.keys]
        return sum(part.nbytes for part in parts) + _ROW_BYTES * len(self.keys)

    def extended(self, documents: Sequence[Document]) -> Self:
        """This corpus with more documents, whose keys must be new to it."""
        if not documents:
            return self
        added, block = _read(documents, self._dimensions)
        added["slot"] += len(self.keys)
        at = np.searchsorted(self._columns["order"], added["order"]) + np.arange(len(documents))
        old = np.ones(len(self.keys) + len(documents), dtype=bool)
        old[at] = False
        columns = {}
        for name, column in self._columns.items():
            columns[name] = merged = np.empty(len(old), column.dtype)
            merged[old], merged[at] = column, added[name]
        # Sizes fall steeply along the list, so it stays short and a big block is seldom copied.
        blocks = [*filter(len, self._blocks), block]
        while len(blocks) > 1 and len(blocks[-2]) <= 8 * len(blocks[-1]):
            blocks[-2:] = [Block.join(blocks[-2:])]
        return self._with(columns, blocks, np.concatenate([self.keys, added["key"]]))

    def only(self, keys: NDArray[np.int64]) -> Self:
        """This corpus with no trace of the documents whose keys are not given."""
        columns = self._rows(keys)
        keep = np.zeros(len(self.keys), dtype=bool)
        keep[columns["slot"]] = True
        marks = np.split(keep, np.cumsum([len(block) for block in self._blocks[:-1]], dtype=np.intp))
        blocks = [block.only(mark) for block, mark in zip(self._blocks, marks, strict=True)]
        return self._with({**columns, "slot": (np.cumsum(keep) - 1)[columns["slot"]]}, blocks, columns["key"])

    def select(self, keys: NDArray[np.int64]) -> Selection:
        """The documents with these keys, to be ranked as if the others had never existed. Unknown keys are ignored."""
        return self._whole if np.array_equal(keys, self.keys) else Selection(self._rows(keys), self._blocks)

    @cached_property
    def _whole(self) -> Selection:
        return Selection(self._columns, self._blocks)

    def _rows(self, keys: NDArray[np.int64]) -> dict[str, NDArray[Any]]:
        rows = np.flatnonzero(np.isin(self._columns["key"], keys))
        return {name: column[rows] for name, column in self._columns.items()}

    def _with(self, columns: dict[str, NDArray[Any]], blocks: Sequence[Block], keys: NDArray[np.int64]) -> Self:
        corpus = object.__new__(type(self))
        corpus._dimensions = self._dimensions
        corpus._columns, corpus._blocks, corpus.keys = columns, tuple(blocks), _sorted(keys)
        return corpus


def _sorted(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    keys = np.sort(keys, kind="stable")
    if (keys[1:] == keys[:-1]).any():
        raise ValueError("Two documents have the same key, so no corpus was made. Add each document once.")
    keys.flags.writeable = False
    return keys


def _thread(name: str | None) -> int:
    return 0 if name is None else int.from_bytes(blake2b(name.encode(), digest_size=8).digest()) | 1


def _read(documents: Sequence[Document], dimensions: int) -> tuple[dict[str, NDArray[Any]], Block]:
    keys, ids, names, times, stated, words, vectors = zip(*documents, strict=True) if documents else [()] * 7
    numbers = np.frombuffer(b"".join(words), "<u4")
    sizes = np.fromiter(map(len, words), np.intp) // 4
    starts = np.cumsum(sizes) - sizes
    windows, rest = np.divmod(np.fromiter(map(len, vectors), np.intp), 2 * dimensions)
    if rest.any():
        raise ValueError(f"A document's vectors do not have {dimensions} dimensions. Was the embedder changed?")
    block = Block.build(
        np.delete(numbers, (starts[:, None] + np.arange(HEADER)).ravel()),
        sizes - HEADER,
        windows,
        np.frombuffer(b"".join(vectors), "<f2").astype(np.float32).reshape(-1, dimensions),
    )
    codes = {name: _thread(name) for name in set(names)}
    threads = [codes[name] for name in names]
    order = [struct.pack(">3Q", h, t + _SIGN, k + _SIGN) for h, t, k in zip(threads, times, keys, strict=True)]
    columns: dict[str, NDArray[Any]] = {
        "order": np.array(order, "S24"),
        "slot": np.arange(len(keys)),
        "key": np.array(keys, np.int64),
        "id": np.array(ids, object),
        "thread": np.array(threads, np.uint64),
        "time": np.array(times, np.int64),
        "stated": np.array(stated, bool),
        "traits": numbers[starts].astype(np.uint8),
        "speaker": numbers[starts + 1],
        "length": (sizes - HEADER).astype(np.float32),
    }
    reading = np.argsort(columns["order"], kind="stable")
    return {name: column[reading] for name, column in columns.items()}, block
