from hypothesis import given
from hypothesis import strategies as st

from tests.rules.states import ORIGINS, state
from tests.support.model import Value, current
from unremember.rules.conflicts import in_favour_of, is_current, settle

TIMES = range(-1, 12)


@st.composite
def histories(draw):
    parts = st.tuples(
        st.sampled_from("abc"), st.sampled_from(ORIGINS), st.integers(0, 6), st.none() | st.integers(1, 4)
    )
    return [
        Value(f"m{at}", text, origin, start, length and start + length)
        for at, (text, origin, start, length) in enumerate(draw(st.lists(parts, min_size=1, max_size=7)))
    ]


def arrived(values, now):
    stored = []
    for each in values:
        new = state(each.id, checksum=each.text, origin=each.origin, valid_from=each.start, valid_to=each.end)
        stored = settle([*stored, new], now)
    return stored


def served(stored, at):
    held = [each for each in stored if is_current(each, at)]
    return {each.id: "conflicted" if (each.conflicted_until or at) > at else "active" for each in held}


@given(histories(), st.randoms(), st.sampled_from(TIMES))
def test_every_arrival_order_gives_the_facts_of_the_model_at_every_time(values, random, now):
    stored = arrived(random.sample(values, len(values)), now)

    assert [served(stored, at) for at in TIMES] == [current(values, at) for at in TIMES]


@given(histories(), st.randoms(), st.sampled_from(TIMES))
def test_forgetting_a_value_never_revives_one_that_was_superseded(values, random, now):
    stored = arrived(values, now)
    gone = random.choice(stored)

    left = settle([each for each in stored if each is not gone], now)

    assert served(left, now).keys() == served(stored, now).keys() - {gone.id}


@given(histories(), st.randoms())
def test_a_value_that_is_forgotten_before_it_takes_effect_leaves_no_trace(values, random):
    gone = random.choice(values)

    left = settle([each for each in arrived(values, -1) if each.id != gone.id], -1)

    assert [served(left, at) for at in TIMES] == [current([v for v in values if v != gone], at) for at in TIMES]


@given(histories(), st.sampled_from(TIMES))
def test_resolving_leaves_one_active_text_and_does_not_rewrite_history(values, now):
    stored = arrived(values, now)

    for winner in (each for each in stored if is_current(each, now)):
        resolved = settle(in_favour_of(winner, stored, now), now)

        assert served(resolved, now)[winner.id] == "active"
        assert {each.checksum for each in resolved if is_current(each, now)} == {winner.checksum}
        assert served(resolved, now - 1) == served(stored, now - 1)
