"""The geometry of column charts. Widths are in percent, so that a chart stretches and its lettering does not."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from unremember.gateway.dashboard import wording
from unremember.model.oversight import Sums

HEIGHT = 150
_MOST_COLUMNS = 62
_ACTIVITY = {"stored": "Stored", "read": "Read", "purged": "Purged", "refused": "Refused", "other": "Other"}


class Bar(NamedTuple):
    series: int
    x: float
    y: float
    height: float
    title: str


class Chart(NamedTuple):
    bars: list[Bar]
    width: float
    top: int
    labels: list[tuple[float, str]]
    legend: list[tuple[int, str, int]]
    days_each: int


def columns(counts: Iterable[tuple[date, str, int]], series: list[str], first: date, last: date) -> Chart:
    """Stacks the counts of each day, or of several days if there are many, in the order of `series`."""
    days = (last - first).days + 1
    size = next((each for each in (1, 7, 30) if days <= each * _MOST_COLUMNS), ceil(days / _MOST_COLUMNS))
    slots = ceil(days / size)
    cells: Counter[tuple[int, str]] = Counter()
    for day, name, count in counts:
        if first <= day <= last:
            cells[(day - first).days // size, name] += count
    top = _round_above(max(sum(cells[slot, name] for name in series) for slot in range(slots)))
    starts = [first + timedelta(days=slot * size) for slot in range(slots)]
    pitch = 100 / slots
    width = min(pitch * 0.72, 7)
    bars = []
    for slot, start in enumerate(starts):
        y, when = float(HEIGHT), wording.day(start) if size == 1 else f"{size} days from {wording.day(start)}"
        for number, name in enumerate(series):
            if count := cells[slot, name]:
                height = max(HEIGHT * count / top, 1.5)  # One purge among a million reads stays visible.
                y -= height
                bars.append(Bar(number, (slot + 0.5) * pitch - width / 2, y, height, f"{when} · {name}: {count:,}"))
    every = ceil(slots / 5)
    labels = [
        ((slot + 0.5) * pitch, f"{starts[slot]:%b %Y}" if days > 400 else f"{starts[slot].day} {starts[slot]:%b}")
        for slot in range(every // 2, slots, every)
    ]
    totals = [(number, name, sum(cells[slot, name] for slot in range(slots))) for number, name in enumerate(series)]
    return Chart(bars, width, top, labels, [each for each in totals if each[2]], size)


def activity(sums: Sums, first: date, last: date) -> Chart:
    counts = (
        (
            each.day,
            _ACTIVITY.get("refused" if each.refused else wording.KIND_OF.get(each.action, ""), "Other"),
            each.entries,
        )
        for each in sums.days
    )
    return columns(counts, list(_ACTIVITY.values()), first, last)


def _round_above(value: int) -> int:
    """A round number whose half is whole too."""
    unit = 10 ** max(len(str(value)) - 1, 0)
    return int(
        next(top for top in (unit * each // 2 for each in (2, 3, 4, 6, 8, 12, 16, 20)) if top >= value and not top % 2)
    )
