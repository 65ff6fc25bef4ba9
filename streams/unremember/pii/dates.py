"""Calendar dates, and those among them that are a birth's. Timestamps and words like "Friday" are left alone."""

import re
from collections.abc import Iterator

from unremember.pii.findings import Finding
from unremember.pii.folding import Folded

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_YEAR = r"(?:19|20)\d\d"
_ANY = (
    rf"{_YEAR}[./-][01]?\d[./-]{_DAY}|{_DAY}[./-]{_DAY}[./-]{_YEAR}|{_DAY}/{_DAY}/\d\d"
    rf"|{_DAY}(?:st|nd|rd|th)?(?: of |[ -]){_MONTH}\b(?:[.,]?[ -]{_YEAR})?"
    rf"|{_MONTH}\.? (?:the )?{_DAY}(?:st|nd|rd|th)?\b(?:,? {_YEAR})?|{_MONTH},? {_YEAR}"
)
_DATE = re.compile(rf"(?<![\w./-])(?:{_ANY})(?![\w/]|[.-]\w|,? +\d\d?:\d\d)")
_BIRTH = re.compile(
    r"(?:born|birth(?:[ _-]?(?:day|date))?|b-?day|dob|d\.o\.b\.?)(?![a-z])(?:[^\n\d.!?]{0,32}?|\?\s{1,3}(?:it's )?)"
    rf"(?<![\w/])((?:{_ANY})|{_DAY}[./-]{_DAY}(?:[./-]\d\d)?|{_YEAR}(?:\d{{4}})?)(?!\d)"
)
_NOT_A_BIRTH = re.compile(r"party|dinner|gift|present|cake|celebrat")


def find_dates(text: Folded) -> Iterator[Finding]:
    for match in _DATE.finditer(text.lower):
        yield Finding(*match.span(), "DATE_TIME")
    if any(cue in text.lower for cue in ("born", "birth", "bday", "b-day", "dob", "d.o.b")):
        for match in _BIRTH.finditer(text.lower):
            inside_a_word = text.text[match.start()].islower() and text.before(match.start(), 1).isalpha()
            if not inside_a_word and not _NOT_A_BIRTH.search(match[0]):
                yield Finding(*match.span(1), "DATE_OF_BIRTH")
