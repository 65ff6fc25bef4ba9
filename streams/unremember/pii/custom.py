"""Users' own patterns, which may be as slow as a regular expression can be."""

import time
from collections.abc import Iterator, Sequence

import regex

from unremember.pii.findings import Finding


def find_custom(text: str, patterns: Sequence[tuple[str, str]], deadline: float) -> Iterator[Finding]:
    """Raises TimeoutError once this thread's processor time passes the deadline: unfinished is not clean."""
    for category, pattern in patterns:
        remaining = max(deadline - time.thread_time(), 0)
        # JSON is scanned one value to a line, so ^ and $ have to mean a line.
        for match in regex.finditer(pattern, text, regex.MULTILINE, timeout=remaining, concurrent=True):
            if match.end() > match.start():
                yield Finding(*match.span(), category)
