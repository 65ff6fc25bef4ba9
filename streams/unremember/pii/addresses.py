"""Street addresses in their most regular forms. The model finds the others."""

import re
from collections.abc import Iterator

from unremember.pii.findings import Finding
from unremember.pii.folding import Folded

_STREET = re.compile(
    r"(?=\d)(?<![\w.,:/$-])\d{1,5}[A-Za-z]?,? (?:(?:[A-Z][\w'.-]{0,24}|\d{1,3}(?:st|nd|rd|th)) ){1,3}"
    r"(?i:street|st|road|rd|avenue|ave|lane|ln|boulevard|blvd|terrace|crescent|parkway|pkwy)\b"
    r"(?:\.?,? (?i:apt|apartment|suite|unit|flat)\.? #?\d\w{0,4})?"
)
_BOX = re.compile(r"p(?<![a-z]p)\.? ?o\.? box \d{1,6}")


def find_addresses(text: Folded) -> Iterator[Finding]:
    for match in (*_STREET.finditer(text.text), *_BOX.finditer(text.lower)):
        yield Finding(*match.span(), "STREET_ADDRESS")
