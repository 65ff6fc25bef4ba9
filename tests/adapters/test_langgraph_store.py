import asyncio
import random
from datetime import timedelta

import pytest
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from unremember.adapters.langgraph import UnrememberStore
from unremember.client import Refused

LABELS = ["ops_1", "ops-1", "ops_10", "%"]
KEYS = ["k", "k.", ".k", "a..b", "", "é/ü"]
FILTERS = [
    *(None, {}, {"n": 1}, {"n": {"$gte": 1, "$lt": 3}}, {"n": {"$ne": 2}}, {"tag": "a"}, {"tag": None}),
    *({"deep": {"x": 1}}, {"list": [1, 2]}, {"tag": {"$eq": "b"}, "n": {"$gt": 0}}, {"a.b": 1}, {"flag": True}),
]


@pytest.fixture
def store(memory):
    return UnrememberStore(memory, subject_from=lambda namespace: namespace[1])


def generated(rng):
    namespace = ("users", *rng.choices(LABELS, k=rng.randint(1, 2)))
    extras = {
        "tag": rng.choice(["a", "b", None]),
        "deep": {"x": rng.randint(0, 1), "y": 0},
        "list": [1, rng.randint(1, 2)],
    }
    extras |= {"a.b": 1, "a": {"b": 1}, "flag": rng.choice([True, 1, False])}
    value = {"n": rng.randint(0, 3), **dict(rng.sample(sorted(extras.items()), 3))}
    path = tuple(rng.choice(["*", label]) for label in namespace)
    conditions = (MatchCondition("prefix", path[:2]), MatchCondition("suffix", path[-1:]))[: rng.randint(0, 2)]
    return rng.choice(
        [
            *[PutOp(namespace, rng.choice(KEYS), value)] * 4,
            PutOp(namespace, rng.choice(KEYS), None),
            *[GetOp(namespace, rng.choice(KEYS))] * 2,
            *[SearchOp(namespace[: rng.randint(0, 3)], rng.choice(FILTERS), limit=999)] * 2,
            ListNamespacesOp(conditions, rng.choice([None, 1, 2]), rng.choice([2, 100]), rng.randint(0, 1)),
        ]
    )


def plain(result):
    if isinstance(result, list):
        return (
            sorted(map(plain, result), key=lambda each: each[:2])
            if result and not isinstance(result[0], tuple)
            else result
        )
    return result and (result.namespace, result.key, result.value)


def test_it_answers_generated_operations_as_langgraphs_own_store_does(memory):
    ours = UnrememberStore(memory, subject_from=lambda namespace: namespace[1], all_subjects=True)
    rng, held, answered = random.Random(7), {}, 0

    for _ in range(20):
        ops = [generated(rng) for _ in range(12)]
        # InMemoryStore lists namespaces that were only read or emptied, so each answer comes from a fresh one.
        expected = []
        for op in ops:
            theirs = InMemoryStore()
            theirs.batch(each for each in held.values() if each.value is not None)
            expected.append(plain(theirs.batch([op])[0]))
        held |= {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}

        assert [plain(each) for each in ours.batch(ops)] == expected
        answered += sum(map(bool, expected))
    assert answered > 40


def test_a_search_ranks_one_persons_items_and_pages_through_them(store, memory):
    texts = {"food": "Loves pizza", "pet": "Has a dog", "job": "Works as a nurse"}
    store.batch([PutOp(("users", "ana"), key, {"text": text}) for key, text in texts.items()])
    store.put(("users", "ana"), "hidden", {"text": "Her favourite meal"}, index=False)
    store.put(("users", "ana"), "empty", {}, index=False)
    store.put(("users", "bo"), "food", {"text": "Loves to eat pizza"})

    found = store.search(("users", "ana"), query="what does she like to eat?")

    assert (found[0].key, {each.key for each in found}) == ("food", set(texts))
    assert [each.key for each in store.search(("users", "ana"), query="what does she like to eat?", offset=1)] == [
        each.key for each in found[1:]
    ]
    assert len({each.key for at in (0, 2, 4) for each in store.search(("users", "ana"), limit=2, offset=at)}) == 5
    assert asyncio.run(store.aget(("users", "ana"), "empty")).value == {}


def test_a_short_prefix_never_reads_across_people_unasked(tenant, store):
    store.put(("users", "ana"), "k", {"text": "hers"})

    with pytest.raises(ValueError, match="all_subjects"):
        store.search(())
    with pytest.raises(Refused):
        UnrememberStore(tenant.client(), subject_from=lambda namespace: namespace[1], all_subjects=True).search(())
    with pytest.raises(ValueError, match="whose"):
        UnrememberStore(tenant.admin)


def test_reads_never_extend_retention_and_ttl_is_in_minutes(store, memory):
    store.put(("users", "ana"), "k", {"text": "hers"}, ttl=5)
    (before,) = memory.list(subject="ana")

    assert store.get(("users", "ana"), "k", refresh_ttl=True)
    assert store.search(("users", "ana"), refresh_ttl=True)

    assert before.expires_at - before.recorded_at == timedelta(minutes=5)
    assert memory.get(before.id).expires_at == before.expires_at


def test_what_cannot_be_done_is_an_error(store):
    with pytest.raises(Refused, match="secret"):
        store.put(("users", "ana"), "k", {"text": "my password is hunter22x"})
    with pytest.raises(ValueError, match="NUL"):
        store.put(("users", "ana"), "k", {"text": "a\0b"})
    with pytest.raises(ValueError, match="operator"):
        store.search(("users", "ana"), filter={"n": {"$regex": "x"}})


def test_erasing_a_person_empties_their_namespaces_alone(store, memory):
    store.batch([PutOp(("users", name), "k", {"text": "likes tea"}) for name in ("ana", "bo")])

    assert memory.erase("ana").count == 1

    assert store.get(("users", "ana"), "k") is None
    assert store.get(("users", "bo"), "k").value == {"text": "likes tea"}
