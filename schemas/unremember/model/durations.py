"""Lengths of time as people write them. The client imports this, so it stays free of heavy imports."""

import re
from datetime import timedelta
from decimal import Decimal

from unremember.model.clock import DAY as DAY
from unremember.model.clock import SECOND as SECOND

MICROSECOND = timedelta(microseconds=1)
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
MONTH = 30 * DAY
YEAR = 365 * DAY

_UNITS = {
    spelling: length
    for length, spellings in {
        1000: "ms millisecond milliseconds",
        SECOND: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w wk wks week weeks",
        MONTH: "mo month months",
        YEAR: "y yr yrs year years",
    }.items()
    for spelling in spellings.split()
}
_NUMBER = r"([0-9]{1,18}(?:\.[0-9]{1,9})?)"
_PART = re.compile(rf"{_NUMBER} ?([a-z]+)")
# A comma must be followed by a space, or "1,5 days" would have two readings.
_PARTS = re.compile(rf"{_PART.pattern}(?:(?:,? (?:and )?)?{_PART.pattern})*")
_ISO = re.compile("p(?=.)(?:#y)?(?:#m)?(?:#w)?(?:#d)?(?:t(?=.)(?:#h)?(?:#m)?(?:#s)?)?".replace("#", _NUMBER))
_ISO_UNITS = ("y", "mo", "w", "d", "h", "min", "s")
_EXAMPLES = 'Write a number and a unit, such as "30s", "24 hours", "90d", "1 year" or "P90D".'


def parse_duration(text: str) -> timedelta:
    """Read "90d", "1 day 12 hours" or ISO 8601. A month is 30 days and a year 365. Never negative."""
    parts = _parts(" ".join(text.lower().split())) if len(text) <= 200 else []
    units = [_UNITS.get(unit, 0) for _, unit in parts]
    if not parts or 0 in units or len(set(units)) < len(units):
        raise ValueError(f"That is not a duration. {_EXAMPLES}")
    try:
        return MICROSECOND * round(sum(Decimal(number) * _UNITS[unit] for number, unit in parts))
    except OverflowError:
        raise ValueError("That duration is too long to store. Check its number and unit.") from None


def _parts(text: str) -> list[tuple[str, str]]:
    if iso := _ISO.fullmatch(text):
        return [(number, unit) for number, unit in zip(iso.groups(), _ISO_UNITS, strict=True) if number]
    return _PART.findall(text) if _PARTS.fullmatch(text) else []


def describe_duration(duration: timedelta) -> str:
    """Exact words, such as "90 days", that `parse_duration` reads back. A negative one gets a minus sign."""
    left = duration // MICROSECOND
    if left < 0:
        return "-" + describe_duration(-duration)
    if left and left % YEAR == 0:
        return _counted(str(left // YEAR), "year")
    words = []
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        count, left = divmod(left, length)
        if count:
            words.append(_counted(str(count), unit))
    if left or not words:
        words.append(_counted(f"{left // SECOND}.{left % SECOND:06}".rstrip("0").rstrip("."), "second"))
    return " ".join(words)


def _counted(number: str, unit: str) -> str:
    return f"{number} {unit}" if number == "1" else f"{number} {unit}s"
