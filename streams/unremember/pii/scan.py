"""Everything that can be found in one text or JSON object."""

import re
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

from presidio_analyzer import RecognizerResult

from unremember.pii.addresses import find_addresses
from unremember.pii.custom import find_custom
from unremember.pii.dates import find_dates
from unremember.pii.document import Document
from unremember.pii.emails import find_emails
from unremember.pii.findings import Finding
from unremember.pii.folding import Folded
from unremember.pii.health import find_health
from unremember.pii.identifiers import identifiers_in
from unremember.pii.numbers import find_numbers_of_record
from unremember.pii.phones import Number, find_numbers
from unremember.pii.secrets import find_secrets

# Of this thread's processor time, so that a busy machine refuses nothing that an idle one accepts.
_PATTERN_SECONDS = 1.5
_CUSTOM_SECONDS = 0.5
_NAME = re.compile(r"\b[^\W\d_a-z][^\W\d_]{2,}")

FindNames = Callable[[str], list[RecognizerResult]]


@dataclass(frozen=True)
class Scan:
    value: Any
    document: Document
    findings: list[Finding]  # Positions are in `document.text`.
    identifiers: set[str]
    whole: bool  # Whether the model read all the words. Patterns always do.

    @property
    def categories(self) -> frozenset[str]:
        return frozenset(finding.category for finding in self.findings)

    def without(self, categories: frozenset[str]) -> tuple[Any, frozenset[str], set[str]]:
        """The value with these categories replaced, and the categories and identifiers that remain in it."""
        chosen = sorted(finding for finding in self.findings if finding.category in categories)
        if not chosen:
            return self.value, self.categories, self.identifiers
        # The model judges each mention by its context, and one that it missed would undo the redaction of the others.
        text = self.document.text
        names = {word for start, end, kind in chosen if kind == "PERSON" for word in _NAME.findall(text, start, end)}
        if names:
            chosen = sorted(
                chosen + [Finding(*word.span(), "PERSON") for word in _NAME.finditer(text) if word[0] in names]
            )
        value = self.document.replaced(chosen)
        covered = _Cover(chosen)
        remaining = frozenset(finding.category for finding in self.findings if finding not in covered)
        return value, remaining, identifiers_in(Folded(Document(value).text))


def scan(value: str | dict[str, Any], patterns: Sequence[tuple[str, str]], names: FindNames, reach: int) -> Scan:
    """The model reads at most `reach` characters, half from each end. Raises TimeoutError rather than give up."""
    document = Document(value)
    text = Folded(document.text)
    found, numbers = _by_pattern(text)
    findings = [Finding(*text.original_span(start, end), category) for start, end, category in found]
    if patterns:
        findings += _by_custom_pattern(document, patterns)

    spans = [(0, len(value))] if isinstance(value, str) else list(document.wordy_spans())
    whole = sum(end - start for start, end in spans) <= reach
    taken = _Cover(sorted(finding for finding in findings if finding.category != "STREET_ADDRESS"))
    by_model = _by_model(document.text, spans if whole else _both_ends(spans, reach // 2), names)
    findings += [finding for finding in by_model if finding not in taken]
    findings += [Finding(start, end, "LOCATION") for start, end, kind in findings if kind == "STREET_ADDRESS"]
    return Scan(value, document, findings, identifiers_in(text, numbers), whole)


def _by_pattern(text: Folded) -> tuple[list[Finding], list[Number]]:
    deadline = time.thread_time() + _PATTERN_SECONDS
    findings = [*find_emails(text), *find_secrets(text), *find_health(text)]
    numbers: list[Number] = []
    if re.search(r"\d", text.text):
        found: Finding | Number
        for found in chain[Finding | Number](
            find_numbers_of_record(text), find_dates(text), find_addresses(text), find_numbers(text)
        ):
            if time.thread_time() > deadline:
                raise TimeoutError("The text holds too many numbers to check.")
            if isinstance(found, Number):
                numbers.append(found)
            else:
                findings.append(found)
        taken = _Cover(sorted(findings))
        phones = [Finding(start, end, "PHONE_NUMBER") for start, end, certain in numbers if certain]
        findings += [phone for phone in phones if phone not in taken]
    return findings, numbers


def _by_custom_pattern(document: Document, patterns: Sequence[tuple[str, str]]) -> set[Finding]:
    """A user's pattern may expect a key or a bare value, and plain digits or the very characters that are folded."""
    deadline = time.thread_time() + _CUSTOM_SECONDS
    findings: set[Finding] = set()
    for spelling in {document.text, document.without_keys()}:
        findings.update(find_custom(spelling, patterns, deadline))
        if (text := Folded(spelling)).text != spelling:
            found = find_custom(text.text, patterns, deadline)
            findings.update(Finding(*text.original_span(start, end), category) for start, end, category in found)
    return findings


def _by_model(source: str, spans: list[tuple[int, int]], names: FindNames) -> Iterator[Finding]:
    if not spans:
        return
    text = Folded("\n".join(source[start:end] for start, end in spans))
    starts = [0, *accumulate(end - start + 1 for start, end in spans)]
    for result in names(text.text):
        start, end = text.original_span(result.start, result.end)
        index = bisect_right(starts, start) - 1  # A finding never crosses a line break, so it lies in one span.
        shift = spans[index][0] - starts[index]
        yield Finding(start + shift, end + shift, result.entity_type)


def _both_ends(spans: list[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    total = sum(end - start for start, end in spans)
    kept, passed = [], 0
    for start, end in spans:
        if passed < length:
            kept.append((start, min(end, start + length - passed)))
        if passed + end - start > total - length:
            kept.append((max(start, start + total - length - passed), end))
        passed += end - start
    return kept


class _Cover:
    """Answers whether a finding lies wholly inside one of some sorted findings."""

    def __init__(self, findings: list[Finding]) -> None:
        self._starts = [finding.start for finding in findings]
        self._reaches = [0, *accumulate((finding.end for finding in findings), max)]

    def __contains__(self, finding: Finding) -> bool:
        return self._reaches[bisect_right(self._starts, finding.start)] >= finding.end
