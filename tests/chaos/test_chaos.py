"""The short run. `make chaos` is the long one."""

import pytest

from tests.chaos.bugs import BUGS
from tests.chaos.cluster import cluster
from tests.chaos.run import run


@pytest.mark.timeout(600)
def test_killing_each_kind_of_process_under_load_breaks_no_promise(tmp_path):
    faults = [("kill", name) for name in ("tagger-0", "gateway-0", "gate-1", "postgres", "kafka")]

    with cluster(tmp_path) as running:
        verdict = run(running, faults, seed=1)

    assert verdict.anomalies == []
    assert verdict.outcomes["ok"] > 50
    assert verdict.outcomes["unknown"] > 0


@pytest.mark.long
@pytest.mark.parametrize("bug", BUGS)
def test_the_checker_sees_a_planted_bug(tmp_path, bug):
    with cluster(tmp_path, bug=bug) as running:
        verdict = run(running, [], seed=1, writes=300)

    assert bug in {kind for kind, _ in verdict.anomalies}
