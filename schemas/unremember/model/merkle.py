"""RFC 6962 Merkle trees over SHA-256. Everything here streams, and holds one hash per level of the tree."""

from collections.abc import Sequence
from hashlib import sha256

EMPTY_ROOT = sha256().digest()


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class Frontier:
    """The roots of a tree's complete subtrees, largest first: all that is needed to go on appending."""

    __slots__ = ("_hashes", "size")

    def __init__(self, size: int = 0, hashes: Sequence[bytes] = ()) -> None:
        if size < 0 or len(hashes) != size.bit_count() or any(len(each) != 32 for each in hashes):
            raise ValueError(f"These are not the hashes of a tree of {size} leaves.")
        self.size = size
        self._hashes = [bytes(each) for each in hashes]

    @property
    def hashes(self) -> tuple[bytes, ...]:
        return tuple(self._hashes)

    def append(self, leaf_data: bytes) -> bytes:
        """Take the next leaf, and give its hash."""
        # This runs for every audit entry, so both kinds of hash are written out in place.
        hashes, size = self._hashes, self.size
        self.size = size + 1
        leaf = digest = sha256(b"\0" + leaf_data).digest()
        while size & 1:
            digest = sha256(b"\1" + hashes.pop() + digest).digest()
            size >>= 1
        hashes.append(digest)
        return leaf

    def root(self) -> bytes:
        if not self._hashes:
            return EMPTY_ROOT
        digest = self._hashes[-1]
        for left in reversed(self._hashes[:-1]):
            digest = node_hash(left, digest)
        return digest
