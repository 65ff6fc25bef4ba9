"""Charts and lineage drawings, for any data."""

from datetime import date, timedelta
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from unremember.gateway.dashboard import charts, graph

FIRST = date(2030, 1, 1)


@given(st.integers(0, 4000), st.lists(st.tuples(st.integers(0, 4000), st.sampled_from("ab"), st.integers(1, 10**9))))
def test_a_chart_counts_all_of_its_period_and_its_columns_fit(days, counts):
    dated = [(FIRST + timedelta(day), name, count) for day, name, count in counts]

    chart = charts.columns(dated, ["a", "b"], FIRST, FIRST + timedelta(days))

    assert sum(total for *_, total in chart.legend) == sum(count for day, _, count in counts if day <= days)
    assert all(0 <= bar.x <= 100 - chart.width and bar.y >= -3 for bar in chart.bars)


@given(st.sets(st.tuples(st.integers(0, 59), st.integers(0, 59)).filter(lambda edge: edge[0] < edge[1]), max_size=60))
def test_a_lineage_runs_left_to_right_with_an_arrow_for_each_link_and_nothing_overlaps(numbers):
    edges = [(str(source), str(derived)) for source, derived in sorted(numbers)]
    ids = graph.drawable([str(number) for number in range(60)], edges)

    drawn = graph.layout(ids, edges, {})

    nodes = dict(zip(ids, drawn.nodes, strict=True))
    links = [(nodes[source], nodes[derived]) for source, derived in edges if {source, derived} <= nodes.keys()]
    assert 0 < len(ids) <= 40
    assert all(source.x < derived.x for source, derived in links)
    assert sum(curve.arrow for curve in drawn.curves) == len(links)
    assert all(a.x != b.x or abs(a.y - b.y) > graph.HEIGHT for a, b in combinations(drawn.nodes, 2))
    assert all(0 <= node.y <= drawn.height - graph.HEIGHT for node in drawn.nodes)
