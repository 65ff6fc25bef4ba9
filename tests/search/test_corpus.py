import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unremember.embedding.vectors import finish, pack
from unremember.search.corpus import Corpus, Document
from unremember.search.ranking import rank
from unremember.search.words import encode

DIMENSIONS = 8
DAY = 86_400_000_000
WORDS = ["Ana: I", "Ben:", "Ana", "camp", "campfire", "tea", "dog", "pets", "when", "yesterday", "?", "A-12", "東京"]


def scope(seed, size):
    """Documents with many ties: few words, times and threads, and some vectors in common."""
    random = np.random.default_rng(seed)
    pool = finish(random.normal(size=(size // 2 + 2, DIMENSIONS)).astype(np.float32))
    documents = [
        Document(
            key * 256,
            f"{random.integers(1000)}-{key}",
            random.choice([None, "", "a", "b"]),
            int(random.integers(-2, 3)) * DAY,
            bool(random.integers(2)),
            encode(" ".join(random.choice(WORDS, random.integers(6)))),
            pack(pool[random.integers(len(pool), size=random.integers(1, 4))]),
        )
        for key in range(size)
    ]
    return random, documents, " ".join(random.choice(WORDS, random.integers(6))), pool[0]


def keys(documents):
    return np.array(sorted(document.key for document in documents), np.int64)


def hits(documents, question, vector, limit=20):
    return rank(Corpus(documents, DIMENSIONS).select(keys(documents)), question, vector, limit=limit, now=0)


def scopes(test):
    sizes = st.integers(0, 30) | st.integers(250, 400)
    return settings(derandomize=True, deadline=None, max_examples=100)(given(st.integers(0, 10**6), sizes)(test))


@scopes
def test_documents_that_were_not_selected_change_nothing_however_the_corpus_was_built(seed, size):
    random, documents, question, vector = scope(seed, size)
    gated = [document for document in documents if random.random() < 0.7]
    corpus = Corpus([], DIMENSIONS)
    for batch in np.split(random.permutation(size), np.sort(size - random.geometric(0.1, 6).clip(0, size))):
        corpus = corpus.extended([documents[at] for at in batch])
        if random.random() < 0.3:
            corpus = corpus.only(np.union1d(keys(gated), corpus.keys[::2]))

    assert rank(corpus.select(keys(gated)), question, vector, limit=20, now=0) == hits(gated, question, vector)


@scopes
def test_similarities_from_the_database_give_the_same_hits(seed, size):
    _, documents, question, vector = scope(seed, size)
    best = np.array([(np.frombuffer(d.vectors, "<f2").reshape(-1, DIMENSIONS) @ vector).max() for d in documents])
    bare = Corpus([document._replace(vectors=b"") for document in documents], DIMENSIONS)

    found = rank(bare.select(bare.keys), question, vector, limit=20, now=0, similarity=best)

    assert found == hits(documents, question, vector)


@scopes
def test_hits_fill_the_limit_in_order_of_score_and_then_id(seed, size):
    _, documents, question, vector = scope(seed, size)

    found = hits(documents, question, vector)

    assert len({hit.key for hit in found}) == min(size, 20)
    assert found == sorted(found, key=lambda hit: (-hit.score, hit.id))
    assert all(0 <= hit.score <= 1 and documents[hit.key // 256].id == hit.id for hit in found)
    assert hits(documents, question, vector, limit=3) == found[:3]


def test_of_many_equal_documents_the_lowest_ids_are_returned():
    vector = finish(np.ones(DIMENSIONS, np.float32))
    documents = [Document(key, f"{999 - key:03}", None, 0, False, encode("tea"), pack(vector)) for key in range(1000)]

    assert [hit.id for hit in hits(documents, "tea", vector, limit=3)] == ["000", "001", "002"]


def test_deriving_a_corpus_leaves_the_original_as_it_was():
    _, documents, question, vector = scope(1, 60)
    corpus = Corpus(documents[:40], DIMENSIONS)

    corpus.extended(documents[40:])
    corpus.only(corpus.keys[:5])

    assert rank(corpus.select(corpus.keys), question, vector, limit=20, now=0) == hits(documents[:40], question, vector)


def test_dropped_documents_leave_nothing_behind():
    _, documents, _, _ = scope(2, 60)

    kept = Corpus(documents[:57], DIMENSIONS).extended(documents[57:]).only(keys(documents[::3]))

    assert kept.keys.tolist() == keys(documents[::3]).tolist()
    assert kept.nbytes == Corpus(documents[::3], DIMENSIONS).nbytes


def test_inputs_that_would_misalign_rows_are_refused():
    _, documents, question, vector = scope(3, 4)
    corpus = Corpus(documents, DIMENSIONS)

    with pytest.raises(ValueError, match="same key"):
        corpus.extended(documents[:1])
    with pytest.raises(ValueError, match="7 dimensions"):
        Corpus(documents, 7)
    with pytest.raises(ValueError, match="3 similarities for 4 documents"):
        rank(corpus.select(corpus.keys), question, vector, limit=1, now=0, similarity=np.zeros(3))
    with pytest.raises(ValueError, match="no vectors"):
        hits([documents[0]._replace(vectors=b"")], question, vector)
