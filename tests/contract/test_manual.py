"""The manual's example runs, and so does the contract's benchmark."""

import re
from pathlib import Path

import pytest

from benchmarks import contract


def test_the_example_of_the_contract_runs_as_it_is_printed(tenant, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "concepts.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    for name, value in tenant.environment().items():
        monkeypatch.setenv(name, value)

    exec(example, {})

    assert '"key": "contact", "content": "Prefers phone"' in tenant.admin.context("phone?", subject="ana").text


@pytest.mark.long
def test_the_generated_workload_meets_no_stale_foreign_or_forgotten_fact_and_no_refusal(stack, tmp_path):
    counts = [each for each in contract.measure(stack, tmp_path, 0.02) if each.unit.startswith("of ")]

    assert [(each.value, each.unit != "of 0") for each in counts] == [(0, True)] * 5
