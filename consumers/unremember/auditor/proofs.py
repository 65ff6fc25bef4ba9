"""RFC 6962 proofs, for showing one entry, or that a trail has only grown, to someone who is not given the bundle."""

from collections.abc import Sequence

from unremember.model.merkle import EMPTY_ROOT, Frontier, leaf_hash, node_hash


class _PathProver:
    """Collects the path from the complete subtree of `width` leaves at `start` up to the root."""

    def __init__(self, start: int, width: int) -> None:
        self.size = 0
        self._start, self._width = start, width
        self._before = Frontier()
        # The subtree itself, then its siblings to the right, of which only the last can be incomplete.
        self._from_start: list[Frontier] = []
        self._filling, self._full_at = self._before, start

    def append(self, leaf_data: bytes) -> None:
        """Take the next leaf. Every leaf of the tree must be given, in order."""
        if self.size == self._full_at:
            # A right sibling is as wide as the alignment of its first leaf allows.
            self._full_at += self.size & -self.size if self._from_start else self._width
            self._filling = Frontier()
            self._from_start.append(self._filling)
        self._filling.append(leaf_data)
        self.size += 1

    def _subtree_and_path(self) -> list[bytes]:
        if self.size < self._start + self._width:
            raise ValueError(f"The proof needs {self._start + self._width} leaves, and the tree has {self.size}.")
        left = list(self._before.hashes)
        right = [subtree.root() for subtree in reversed(self._from_start)]
        path, width = [right.pop()], self._width
        while left or right:
            if self._start & width:
                path.append(left.pop())
            elif right:
                path.append(right.pop())
            width *= 2
        return path


class InclusionProver(_PathProver):
    """Proves that the leaf at `index`, counted from 0, is in the tree of all the leaves appended so far."""

    def __init__(self, index: int) -> None:
        if index < 0:
            raise ValueError("A leaf's index cannot be negative.")
        super().__init__(index, 1)

    def proof(self) -> list[bytes]:
        return self._subtree_and_path()[1:]


class ConsistencyProver(_PathProver):
    """Proves that the tree of all the leaves appended so far extends the tree of the first `old_size`."""

    def __init__(self, old_size: int) -> None:
        if old_size < 0:
            raise ValueError("A tree's size cannot be negative.")
        width = old_size & -old_size
        super().__init__(old_size - width, width or 1)
        self._old_size = old_size

    def proof(self) -> list[bytes]:
        if self._old_size in (0, self.size):
            return []
        path = self._subtree_and_path()
        # A subtree that starts at 0 is the old tree, whose root the verifier has.
        return path if self._start else path[1:]


def verify_inclusion(leaf_data: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    """Whether the tree of `size` leaves with this root has `leaf_data` at `index`."""
    roots = _climb(leaf_hash(leaf_data), index, 1, size, proof) if 0 <= index < size else None
    return roots is not None and roots[1] == root


def verify_consistency(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    """Whether the tree of `size` leaves begins with the tree of `old_size` leaves."""
    if not 0 <= old_size <= size or (old_size == 0 and old_root != EMPTY_ROOT):
        return False
    if old_size in (0, size):
        return not proof and (old_size < size or old_root == root)
    width = old_size & -old_size
    path = [old_root, *proof] if width == old_size else proof
    return bool(path) and _climb(path[0], old_size - width, width, size, path[1:]) == (old_root, root)


def _climb(subtree: bytes, start: int, width: int, size: int, path: Sequence[bytes]) -> tuple[bytes, bytes] | None:
    """The roots of the tree that ends with this subtree and of the whole tree. None if the path does not fit."""
    if any(len(digest) != 32 for digest in (subtree, *path)):
        return None
    siblings = list(reversed(path))
    prefix = whole = subtree
    while width < size:
        if start & width or start + width < size:
            if not siblings:
                return None
            sibling = siblings.pop()
            if start & width:
                prefix, whole = node_hash(sibling, prefix), node_hash(sibling, whole)
            else:
                whole = node_hash(whole, sibling)
        start &= ~width
        width *= 2
    return None if siblings else (prefix, whole)
