from hypothesis import given
from hypothesis import strategies as st

from tests.rules.states import state
from unremember.rules.inheritance import pass_down
from unremember.rules.policy import Terms
from unremember.rules.retention import redated, renewed, under

SPANS = st.integers(1, 100)


def terms(retention, **more):
    return Terms(("p",), retention, "soft_delete", **more)


@given(SPANS, st.none() | SPANS, st.lists(SPANS, max_size=3))
def test_the_deadline_is_the_earliest_of_policy_ttl_and_sources_and_names_what_set_it(retention, ttl, ends):
    sources = [state(f"s{at}", expires_at=end) for at, end in enumerate(ends)]

    made = under(state("m", own_limit=ttl), terms(retention), 1, sources)

    limits = {"policy:p": retention, "ttl": ttl or 999} | {f"source:s{at}": end for at, end in enumerate(ends)}
    assert made.expires_at == min(limits.values()) == limits[made.limited_by]


@given(st.lists(st.tuples(SPANS, st.integers(0, 100)), min_size=2, max_size=5))
def test_changes_of_policy_only_ever_shorten_retention_and_never_lift_a_minimum(versions):
    first, *later = [terms(retention, keep_at_least=minimum) for retention, minimum in versions]
    memory = under(state("m"), first, 1, ())

    for each in later:
        memory = redated(memory, each, 2, (), now=0)

    assert memory.expires_at == min(retention for retention, _ in versions)
    assert memory.keep_until == max(minimum for _, minimum in versions)


def test_a_longer_retention_reaches_a_memory_without_a_policy_unless_it_has_expired():
    memory = under(state("m"), Terms((), 30, "soft_delete"), 1, ())

    assert redated(memory, terms(90), 2, (), now=29).expires_at == 90
    assert redated(memory, terms(90), 2, (), now=30).expires_at == 30


def test_renewing_restarts_the_retention_within_the_sources_but_not_the_legal_minimum():
    memory = under(state("m"), terms(30, keep_at_least=40), 1, ())

    again = renewed(memory, terms(30, keep_at_least=40), 1, [state("s", expires_at=45)], None, now=20)

    assert (again.expires_at, again.limited_by, again.keep_until) == (45, "source:s", 40)


@given(st.lists(st.tuples(SPANS, st.none() | SPANS, st.sets(st.integers(0, 7))), max_size=8), st.randoms())
def test_a_descendant_outlives_no_ancestor_and_is_stale_once_any_is_superseded(nodes, random):
    known, ancestors = {}, {}
    for at, (end, superseded, parents) in enumerate(nodes):
        sources = [str(each) for each in parents if each < at]
        ancestors[str(at)] = set(sources).union(*(ancestors[each] for each in sources))
        known[str(at)] = state(
            str(at),
            seq=random.randrange(9),
            slot=str(at),
            expires_at=end,
            superseded_at=superseded,
            derived_from=sources,
        )

    after = known | {each.id: each for each in pass_down(known, known, now=0)}

    for id, above in ancestors.items():
        assert after[id].expires_at == min(known[each].expires_at for each in {id, *above})
        assert after[id].stale_at == min(filter(None, (known[each].superseded_at for each in above)), default=None)
