"""A text or a JSON object as lines to scan, and the same value again with findings replaced."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from unremember.pii.findings import Finding

# A key is context for the first items of its list. For all of them, a long list would grow many times over.
_KEYED_ITEMS = 64
# What could hold a name: a word of letters alone, unlike an id, a hash or a timestamp.
_WORDY = re.compile(r"(?<![\w/.-])[^\W\d_]{2,}+(?![\w/]|[.-]\w*\d)")

Line = tuple[str, str]


class Document:
    """JSON becomes one `key: value` line for each different pair, so that the key is the value's context."""

    def __init__(self, value: str | dict[str, Any]) -> None:
        self._value = value
        pairs: dict[Line, None] = {}
        _collect(value, "", pairs)
        self._lines = list(pairs)
        texts = [f"{key}: {item}" if key else item for key, item in self._lines]
        self._starts = [0, *accumulate(len(text) + 1 for text in texts)]
        self.text = "\n".join(texts)

    def without_keys(self) -> str:
        """The text with line breaks in place of the keys, so that each value begins a line at the same position."""
        return "\n".join("\n" * (len(key) + 2) + item if key else item for key, item in self._lines)

    def wordy_spans(self) -> Iterator[tuple[int, int]]:
        """The lines in which a name could stand."""
        for index, (key, item) in enumerate(self._lines):
            if _WORDY.search(item) or (_WORDY.search(key) and (" " in key or key.istitle())):
                yield self._starts[index], self._starts[index + 1] - 1

    def replaced(self, findings: Iterable[Finding]) -> Any:
        """The value with `<CATEGORY>` in place of each finding. A number that is touched becomes a string."""
        in_keys: dict[str, list[Finding]] = defaultdict(list)
        in_items: dict[Line, list[Finding]] = defaultdict(list)
        for start, end, category in findings:
            for index in range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1)):
                key, item = line = self._lines[index]
                key_at, item_at = self._starts[index], self._starts[index + 1] - 1 - len(item)
                if key and start < key_at + len(key):
                    in_keys[key].append(Finding(max(start - key_at, 0), end - key_at, category))
                if item and end > item_at and start < item_at + len(item):
                    in_items[line].append(Finding(max(start - item_at, 0), end - item_at, category))

        def rebuild(value: Any, key: str) -> Any:
            if isinstance(value, dict):
                rebuilt: dict[str, Any] = {}
                for name, item in value.items():
                    new = _replace(name, in_keys[name]) if name in in_keys else name
                    # Two keys may become the same, and neither value may be lost.
                    while new in rebuilt or (new != name and new in value):
                        new += f" {len(rebuilt) + 1}"
                    rebuilt[new] = rebuild(item, name)
                return rebuilt
            if isinstance(value, list | tuple):
                return [rebuild(item, _context(key, index)) for index, item in enumerate(value)]
            found = in_items.get((key, _spelt(value)))
            return _replace(_spelt(value), found) if found else value

        return rebuild(self._value, "")


def _collect(value: Any, key: str, lines: dict[Line, None]) -> None:
    if isinstance(value, dict):
        for name, item in value.items():
            if isinstance(item, dict | list | tuple):
                lines[name, ""] = None
            _collect(item, name, lines)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _collect(item, _context(key, index), lines)
    else:
        lines[key, _spelt(value)] = None


def _context(key: str, index: int) -> str:
    return key if index < _KEYED_ITEMS and len(key) <= 64 else ""


def _spelt(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return ""
    # A spreadsheet turns a card or phone number into a float.
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _replace(text: str, findings: list[Finding]) -> str:
    """Findings that overlap are replaced as one, under the name of the first and longest."""
    parts, done = [], 0
    for start, end, category in sorted(
        findings, key=lambda found: (found.start, -found.end, found.category == "LOCATION")
    ):
        if start >= done:
            parts += [text[done:start], f"<{category}>"]
        done = max(done, end)
    return "".join(parts) + text[done:]
