"""Spellings that look alike are made alike before any pattern sees them."""

import re
import unicodedata
from bisect import bisect_right

_INVISIBLE = re.compile("[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_PLAIN = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # Full-width ASCII.
    **{code: ord("0") + unicodedata.decimal(chr(code)) for code in range(0x80, 0x1FC00) if chr(code).isdecimal()},
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], ord(" ")),
    **dict.fromkeys([*range(0x2010, 0x2014), 0x2212], ord("-")),
    0x130: ord("I"),  # The only letter whose lower case is longer, which would shift every later position.
}


class Folded:
    """A text with plain digits, spaces and dashes, and no invisible characters. `lower` has the same positions."""

    def __init__(self, original: str) -> None:
        self._gaps: list[int] = []
        self.text = original
        if not original.isascii():
            self._gaps = [match.start() - count for count, match in enumerate(_INVISIBLE.finditer(original))]
            self.text = _INVISIBLE.sub("", original).translate(_PLAIN)
        self.lower = self.text.lower()

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        return start + bisect_right(self._gaps, start), end + bisect_right(self._gaps, end - 1)

    def before(self, position: int, length: int = 48) -> str:
        """What leads up to a position, in lower case: its line, or else the label that stands alone above it."""
        above, _, line = self.lower[max(position - length, 0) : position].rpartition("\n")
        label = above.rstrip().rpartition("\n")[2]
        return label if not line.strip() and label.endswith((":", "?")) else line

    def line_before(self, position: int, length: int = 48) -> str:
        return self.lower[max(position - length, 0) : position].rpartition("\n")[2]

    def after(self, position: int, length: int = 24) -> str:
        return self.lower[position : position + length].partition("\n")[0]
