"""Finds the periods that a question names, and how near each memory's time is to them."""

import re
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from dateutil.relativedelta import relativedelta
from numpy.typing import NDArray

from unremember.search.block import Floats

_DAY = 86_400_000_000
_EPOCH = date(1970, 1, 1)
_MOST_PERIODS = 4
#: People tell of an event for some days after it, and of a plan for a shorter while before.
_DAYS_AFTER, _DAYS_BEFORE = 7.0, 2.0
#: A year on its own is as often the topic (the 2024 budget) as the time of telling.
_YEAR_WEIGHT = 0.3

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?:19|20)\d\d"
_COUNT = rf"\d{{1,3}}|an?|{'|'.join(_COUNTS)}"
_UNIT = "day|week|month|year"
_LEAD = "(?:in|of|during|since|until|last|this|next|early|late|mid)[ -]"

_CALENDAR = re.compile(
    rf"""\b(?:
        (?P<iso>{_YEAR}-\d\d-\d\d)
      | (?P<lead>{_LEAD})?
        (?:(?P<before>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?)?
        (?P<month>{_MONTH})\b\.?
        (?:\ (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?
        (?:,?\ ?(?:of\ )?(?P<year>{_YEAR})\b)?
      | (?<![-/\#])(?P<whole_year>{_YEAR})\b(?![-/])
    )""",
    re.VERBOSE,
)
_RELATIVE = re.compile(
    rf"""\b(?:
        (?P<named>today|yesterday|tomorrow)
      | (?P<ago>{_COUNT})\ (?P<ago_unit>{_UNIT})s?\ ago
      | (?:past|last)\ (?P<span>{_COUNT})\ (?P<span_unit>{_UNIT})s
      | (?P<which>last|this|next)\ (?P<unit>week|month|year)\b(?!\ of\b)
      | (?:last|on)\ (?P<weekday>{"|".join(_WEEKDAYS)})
    )\b""",
    re.VERBOSE,
)


class Period(NamedTuple):
    first: date
    length: relativedelta
    yearly: bool = False
    """No year was named, so it stands for these days in any year."""


def periods(question: str, now: int) -> tuple[list[Period], str]:
    """The periods that a question names, in English or as YYYY-MM-DD and in UTC, and the words that name them."""
    text = " ".join(question.lower().split())
    named = [(period, match[0]) for match in _CALENDAR.finditer(text) if (period := _calendar(match))]
    if not named:
        today = _EPOCH + timedelta(now // _DAY)
        named = [(_relative(match, today), match[0]) for match in _RELATIVE.finditer(text)]
    return [period for period, _ in named[:_MOST_PERIODS]], " ".join(words for _, words in named)


def nearness(named: list[Period], times: NDArray[np.int64]) -> Floats:
    """1 for a time within one of the periods, fading to 0 on both sides."""
    days = times // _DAY
    near = np.zeros(len(days), np.float32)
    for period in named:
        first = (period.first - _EPOCH).days
        length = (period.first + period.length - period.first).days
        since = (days - first).astype(np.float32)
        if period.yearly:
            since = np.ceil(since - 365.25 * np.round(since / 365.25) - 0.5)
        outside = np.maximum((since - length + 1) / _DAYS_AFTER, -since / _DAYS_BEFORE).clip(0)
        near = np.maximum(near, (_YEAR_WEIGHT if length > 360 else 1) / (1 + outside * outside))
    return near


def _calendar(match: re.Match[str]) -> Period | None:
    day = match["before"] or match["after"]
    try:
        if match["iso"]:
            return Period(date.fromisoformat(match["iso"]), _of(1, "day"))
        if match["whole_year"]:
            return Period(date(int(match["whole_year"]), 1, 1), _of(1, "year"))
        if not (day or match["year"] or match["lead"]):
            return None  # "May I", and people called April or Jan.
        first = date(int(match["year"] or 2024), _MONTHS.index(match["month"][:3]) + 1, int(day or 1))
    except ValueError:
        return None
    return Period(first, _of(1, "day" if day else "month"), yearly=not match["year"])


def _relative(match: re.Match[str], today: date) -> Period:
    if match["named"]:
        return Period(today + timedelta(("yesterday", "today", "tomorrow").index(match["named"]) - 1), _of(1, "day"))
    if match["weekday"]:
        return Period(
            today - timedelta((today.weekday() - _WEEKDAYS.index(match["weekday"]) - 1) % 7 + 1), _of(1, "day")
        )
    if match["span"]:
        span = _of(_count(match["span"]), match["span_unit"])
        return Period(today - span, span + _of(1, "day"))
    unit = match["unit"] or match["ago_unit"]
    steps = -_count(match["ago"]) if match["ago"] else ("last", "this", "next").index(match["which"]) - 1
    start = {
        "day": today,
        "week": today - timedelta(today.weekday()),
        "month": today.replace(day=1),
        "year": today.replace(month=1, day=1),
    }[unit]
    return Period(start + _of(steps, unit), _of(1, unit))


def _count(word: str) -> int:
    return int(word) if word.isdecimal() else _COUNTS.index(word) + 1 if word in _COUNTS else 1


def _of(count: int, unit: str) -> relativedelta:
    return relativedelta(
        days=count * {"day": 1, "week": 7}.get(unit, 0), months=count * {"month": 1, "year": 12}.get(unit, 0)
    )
