from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unremember.model.durations import describe_duration, parse_duration


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["90d", "90 days", " 90\u00a0Days ", "P90D", "3 months", "P3M"], timedelta(days=90)),
        (["24 hours", "24h", "1 day", "PT24H", "0.5d 12h"], timedelta(days=1)),
        (["30s", "30 sec", "PT30S", "0.5 minutes"], timedelta(seconds=30)),
        (["1 year", "1y", "P1Y", "52 weeks and 1 day"], timedelta(days=365)),
        (["1h30m", "1 hour, 30 minutes", "PT1H30M", "1.5h"], timedelta(minutes=90)),
        (["250ms", "PT0.25S"], timedelta(milliseconds=250)),
    ],
)
def test_the_usual_spellings_agree(spellings, expected):
    assert {parse_duration(text) for text in spellings} == {expected}


@pytest.mark.parametrize(
    "text",
    ["", "90", "d", "-1d", "1,5 days", "2 555 days", "1d 1d", "P", "P1DT", "P1H", "9 dys", "9" * 18 + "y", "1d" * 999],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="duration"):
        parse_duration(text)


def test_descriptions_are_short_and_exact():
    words = ["90 days", "1 year", "7 years", "366 days", "1 day 12 hours", "1 minute 1.5 seconds", "0 seconds"]

    assert [describe_duration(parse_duration(text)) for text in words] == words
    assert describe_duration(timedelta(seconds=-10)) == "-10 seconds"


@settings(derandomize=True, deadline=None)
@given(st.timedeltas(min_value=timedelta(0)))
def test_a_description_reads_back_as_the_same_duration(duration):
    assert parse_duration(describe_duration(duration)) == duration
