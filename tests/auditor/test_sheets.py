"""Filters give a CSV, and the bundle proves that it is complete."""

import csv

import pytest

from tests.auditor.trails import KEY, edited, entry, index_of, lines_of, saved, trail
from unremember.auditor.findings import Tampered
from unremember.auditor.selecting import period
from unremember.auditor.sheets import COLUMNS, check_csv, write_csv
from unremember.events.audit import Entry
from unremember.model.auditing import Selection

PLANNER = Selection(agent=["planner"])


@pytest.fixture
def bundle(tmp_path):
    return saved(tmp_path / "audit.jsonl", lines_of(trail(60)))


def selected(bundle, selection):
    write_csv(bundle, KEY, selection, bundle.with_suffix(".csv"))
    with bundle.with_suffix(".csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_csv_has_a_column_for_every_field():
    assert sorted(COLUMNS) == sorted(Entry.__struct_fields__)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, range(60)),
        (period("2027-01-02", "2027-01-02"), range(24, 48)),
        (period("2027-01-01T03:00:00+01:00", "2027-01-01 05:00"), range(2, 6)),
        ({"agent": ["BÜRO"]}, range(2, 60, 3)),
        ({"agent": ["plan"]}, []),
        ({"agent": []}, []),
        ({"policy": ["personal-data"]}, range(0, 60, 2)),
        ({"category": ["person"], "agent": ["planner"]}, range(0, 60, 12)),
        ({"action": ["recall", "forget"]}, range(1, 60, 2)),
        ({"memory": ["m4"]}, [4, 5]),
    ],
)
def test_a_filter_selects_exactly_its_entries(bundle, filters, expected):
    assert [int(row["seq"]) for row in selected(bundle, Selection(**filters))] == list(expected)
    assert check_csv(bundle, KEY, [], Selection(**filters), bundle.with_suffix(".csv"))[1] == len(expected)


@pytest.mark.parametrize("bounds", [("01/02/2027", None), (None, "2027-13-01"), ("2027-02-01", "2027-01-01")])
def test_an_ambiguous_or_impossible_period_is_refused(bounds):
    with pytest.raises(ValueError, match=r"--since|--until"):
        period(*bounds)


@pytest.mark.parametrize(
    ("tamper", "seq"),
    [
        (lambda rows: rows[:2] + rows[3:], 3),
        (lambda rows: rows[:-1], 57),
        (lambda rows: [*rows[:3], rows[2], *rows[3:]], 3),
        (lambda rows: [*rows, rows[-1]], 57),
        (lambda rows: [*rows[:2], rows[2].replace(b"recall", b"get"), *rows[3:]], 3),
    ],
)
def test_a_changed_csv_is_found_out(bundle, tamper, seq):
    selected(bundle, PLANNER)
    sheet = bundle.with_suffix(".csv")
    saved(sheet, tamper(sheet.read_bytes().splitlines(keepends=True)))

    with pytest.raises(Tampered) as caught:
        check_csv(bundle, KEY, [], PLANNER, sheet)

    assert (caught.value.kind, caught.value.first) == ("selection", seq)


def test_no_csv_comes_of_a_bundle_that_does_not_verify(tmp_path):
    lines = lines_of(trail())
    lines[index_of(lines, 25)] = edited(lines[index_of(lines, 25)], agent="planner", rehash=True)

    with pytest.raises(Tampered):
        selected(saved(tmp_path / "audit.jsonl", lines), PLANNER)

    assert [each.name for each in tmp_path.iterdir()] == ["audit.jsonl"]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "007", "12e34", "2027/1", "'x"]
    entries = [entry(seq, case=text) for seq, text in enumerate([*risky, "DSR-7"])]

    rows = selected(saved(tmp_path / "audit.jsonl", lines_of(entries)), Selection())

    assert [row["case"] for row in rows] == [*(f"'{text}" for text in risky), "DSR-7"]


def test_an_entry_with_more_ids_than_a_cell_holds_goes_on_in_further_rows(tmp_path):
    ids = [f"m{number:0127}" for number in range(1100)]
    bundle = saved(tmp_path / "audit.jsonl", lines_of([entry(0, memory_ids=ids)]))

    cells = [row["memory_ids"] for row in selected(bundle, Selection())]

    assert " | ".join(cells).split(" | ") == ids
    assert max(map(len, cells)) < 32_767
    assert check_csv(bundle, KEY, [], Selection(), bundle.with_suffix(".csv"))[1] == 1
