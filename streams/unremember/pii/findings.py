"""What the scan reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    start: int
    end: int
    category: str
