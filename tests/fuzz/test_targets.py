"""The fuzzer's targets still fit the product, and what they once found stays fixed. This needs no fuzzer."""

import pytest

from tests.fuzz import seeds
from tests.fuzz.targets import TARGETS

FOUND = [
    ("bundles", seeds.bundles()[0].replace(b"\n", b"\x0b\n", 1)),
]


@pytest.mark.parametrize("name", [name for name, target in TARGETS.items() if not target.needs_stack])
def test_a_target_keeps_its_promise_for_each_seed_and_each_start_of_one(name):
    for seed in TARGETS[name].seeds():
        for end in range(len(seed), 0, -max(1, len(seed) // 20)):
            TARGETS[name].run(seed[:end])


@pytest.mark.parametrize(("name", "data"), FOUND, ids=range(len(FOUND)))
def test_what_the_fuzzer_found_stays_fixed(name, data):
    TARGETS[name].run(data)
