"""The streaming code is compared with the recursive definitions of RFC 6962, section 2.1."""

import tracemalloc
from hashlib import sha256

import pytest

from unremember.auditor.proofs import ConsistencyProver, InclusionProver, verify_consistency, verify_inclusion
from unremember.model.merkle import Frontier, leaf_hash

LEAVES = [b"entry %d" % number for number in range(35)]
OTHER = bytes(32)


def split(leaves):
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return leaves[:half], leaves[half:]


def root(leaves):
    if len(leaves) < 2:
        return sha256(b"".join(b"\0" + leaf for leaf in leaves)).digest()
    return sha256(b"\1" + b"".join(map(root, split(leaves)))).digest()


def path(index, leaves):
    if len(leaves) == 1:
        return []
    left, right = split(leaves)
    return [*path(index, left), root(right)] if index < len(left) else [*path(index - len(left), right), root(left)]


def subproof(old, leaves, known):
    if old == len(leaves):
        return [] if known else [root(leaves)]
    left, right = split(leaves)
    if old <= len(left):
        return [*subproof(old, left, known), root(right)]
    return [*subproof(old - len(left), right, False), root(left)]


def fed(tree, leaves):
    for leaf in leaves:
        tree.append(leaf)
    return tree


def spoilt(proof):
    yield [*proof, OTHER]
    for at in range(len(proof)):
        for replacement in ([], [OTHER], [proof[at] + b"\0"]):
            yield [*proof[:at], *replacement, *proof[at + 1 :]]


def test_a_frontier_resumed_after_every_leaf_has_the_defined_root():
    frontier = Frontier()
    for size, leaf in enumerate(LEAVES):
        assert (frontier.size, frontier.root()) == (size, root(LEAVES[:size]))
        frontier = fed(Frontier(frontier.size, frontier.hashes), [leaf])
    assert leaf_hash(b"x") == root([b"x"])


@pytest.mark.parametrize(("size", "hashes"), [(3, [OTHER]), (0, [OTHER]), (-1, [OTHER]), (1, [b"short"])])
def test_a_frontier_refuses_hashes_that_do_not_fit_its_size(size, hashes):
    with pytest.raises(ValueError, match="not the hashes"):
        Frontier(size, hashes)


def test_inclusion_proofs_are_the_defined_ones_and_prove_nothing_else():
    for size in range(1, len(LEAVES)):
        leaves = LEAVES[:size]
        top = root(leaves)
        for index, leaf in enumerate(leaves):
            proof = fed(InclusionProver(index), leaves).proof()
            assert proof == path(index, leaves)
            assert [at for at in range(-1, 2 * size) if verify_inclusion(leaf, at, size, proof, top)] == [index]
            assert not verify_inclusion(b"edited", index, size, proof, top)
            assert not verify_inclusion(leaf, index, 2 * size, proof, top)
            assert not any(verify_inclusion(leaf, index, size, bad, top) for bad in spoilt(proof))


def test_consistency_proofs_are_the_defined_ones_and_prove_nothing_else():
    roots = [root(LEAVES[:size]) for size in range(len(LEAVES))]
    for size, top in enumerate(roots):
        for old, old_top in enumerate(roots[: size + 1]):
            proof = fed(ConsistencyProver(old), LEAVES[:size]).proof()
            assert proof == (subproof(old, LEAVES[:size], True) if old else [])
            assert verify_consistency(old, old_top, size, top, proof)
            assert not verify_consistency(old, OTHER, size, top, proof)
            assert not any(verify_consistency(old, old_top, size, top, bad) for bad in spoilt(proof))
            assert verify_consistency(old, old_top, size, OTHER, proof) == (old == 0 < size)
            assert verify_consistency(size, top, old, old_top, proof) == (old == size)


@pytest.mark.parametrize("prover", [InclusionProver(4), ConsistencyProver(5)])
def test_nothing_is_proved_about_leaves_that_never_came(prover):
    with pytest.raises(ValueError, match="needs 5 leaves"):
        fed(prover, LEAVES[:4]).proof()


@pytest.mark.parametrize("tree", [Frontier(), InclusionProver(777), ConsistencyProver(776)])
def test_memory_does_not_grow_with_the_leaves(tree):
    tracemalloc.start()
    try:
        fed(tree, (b"%d" % number for number in range(10_000)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert peak < 40_000
