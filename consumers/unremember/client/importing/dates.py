"""Moments as files spell them. One without a time zone is in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from dateutil import parser

DateOrder = Literal["day-first", "month-first"]

_EPOCH = re.compile(r"[0-9]{9,19}(\.[0-9]+)?")
_NUMBER = re.compile(r"[-+]?[0-9.,]*[0-9](e[-+]?[0-9]+)?", re.IGNORECASE)
_NUMERIC = re.compile(r"(?<![0-9:])([0-9]{1,2})([-/. ]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})(?![0-9:])")
_FILLERS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC)
_ADVICE = "is not a date. Write it as 2026-03-31 or 2026-03-31T14:30:00Z"


class Ambiguous(ValueError):
    """The file can be read in two ways, so none of it is read until the user says which."""


def moment_of(value: object, order: DateOrder | None) -> datetime:
    text = " ".join(str(value).split())
    try:
        found = _read(text, order) if len(text) <= 80 else None
        if found is not None:
            return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
    except (parser.ParserError, ArithmeticError, OSError):
        pass
    raise ValueError(_ADVICE)


def _read(text: str, order: DateOrder | None) -> datetime | None:
    if _EPOCH.fullmatch(text):
        seconds = float(text)
        while seconds > 1e11:  # As seconds, that is past the year 5000: it counts milliseconds or less.
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    day_first = False
    if numeric := _NUMERIC.search(text):
        first, second = int(numeric[1]), int(numeric[3])
        if order is None and first != second and max(first, second) <= 12:
            raise Ambiguous(
                f'"{numeric[0]}" can be read with the day or the month first. '
                "Add --dates day-first or --dates month-first"
            )
        day_first = first > 12 if order is None else order == "day-first"
        if (second if day_first else first) > 12:
            raise ValueError(f"is not a date with the {'day' if day_first else 'month'} first")
    elif _NUMBER.fullmatch(text):
        raise ValueError("is a number, perhaps a spreadsheet's count of days. Format the column as a date")
    # dateutil reads "GMT+2" as POSIX does, which is the opposite of what people mean.
    text = re.sub(r"(UTC|GMT)(?=[-+])", "", text)
    one, other = (parser.parse(text, default=filler, dayfirst=day_first, tzinfos=_zone) for filler in _FILLERS)
    return one if one == other else None  # They differ if the year, the month or the day was left out.


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError("names a time zone by letters, which several zones share. Give its offset, such as -05:00")
    return offset or 0
