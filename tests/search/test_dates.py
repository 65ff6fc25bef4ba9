from datetime import date, timedelta

import numpy as np
import pytest

from tests.search.documents import NOW, micros
from unremember.search.dates import nearness, periods


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("on May 3, 2023", "2023-05-03", "2023-05-03"),
        ("on 3rd of May 2023", "2023-05-03", "2023-05-03"),
        ("on Dec. 1,2023", "2023-12-01", "2023-12-01"),
        ("on 2023-05-03", "2023-05-03", "2023-05-03"),
        ("in FEBRUARY, 2024", "2024-02-01", "2024-02-29"),
        ("in the last week of May 2023", "2023-05-01", "2023-05-31"),
        ("in 2022", "2022-01-01", "2022-12-31"),
        ("yesterday", "2026-03-17", "2026-03-17"),
        ("three days ago", "2026-03-15", "2026-03-15"),
        ("last Wednesday", "2026-03-11", "2026-03-11"),
        ("last week", "2026-03-09", "2026-03-15"),
        ("in the past 2 weeks", "2026-03-04", "2026-03-18"),
        ("a month ago", "2026-02-01", "2026-02-28"),
        ("last year", "2025-01-01", "2025-12-31"),
    ],
)
def test_a_period_is_read_as_people_write_it(words, first, last):
    (period,), _ = periods(f"What happened {words}?", NOW)

    assert period.first == date.fromisoformat(first)
    assert period.first + period.length - timedelta(1) == date.fromisoformat(last)


@pytest.mark.parametrize(
    "question", ["May I ask?", "What does April like?", "Is INV-2024-0042 paid?", "On 2023-13-45?", "In marketing?"]
)
def test_what_only_looks_like_a_date_is_none(question):
    assert periods(question, NOW)[0] == []


@pytest.mark.parametrize("year", range(2019, 2030))
def test_a_date_without_a_year_stands_for_every_year(year):
    days = np.array([micros(f"{year}-{day}") for day in ("06-29", "07-02", "07-30", "08-03", "01-15")])

    before, early, late, after, far = nearness(periods("in July", NOW)[0], days)

    assert early == late == 1 > after > before > 0.01 > far
