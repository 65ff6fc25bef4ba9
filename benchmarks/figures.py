"""What a benchmark reports, and how it times calls."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Figure(NamedTuple):
    work: str
    value: float
    unit: str
    system: str = "Unremember"


def shown(figure: Figure) -> str:
    number = f"{figure.value:,.0f}" if abs(figure.value) >= 100 else f"{figure.value:.3g}"
    return number + (figure.unit if figure.unit in ("", "/s", "%") else f" {figure.unit}")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def latencies(call: Callable[[T], object], inputs: Iterable[T]) -> list[float]:
    """The milliseconds that each call took."""
    return [1000 * seconds(lambda each=each: call(each)) for each in inputs]


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[min(int(share * len(ordered)), len(ordered) - 1)]
