"""Cards, accounts, government numbers and IP addresses.

A cheap pattern picks a short candidate, and Presidio's recognizer judges it. Run over a whole text, those
recognizers are slow, quadratic in their matches, and count a timeout as clean.
"""

import ipaddress
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from presidio_analyzer import EntityRecognizer
from presidio_analyzer import predefined_recognizers as presidio

from unremember.pii.cues import labels_a_thing
from unremember.pii.findings import Finding
from unremember.pii.folding import Folded

_ALONE = r"(?<![a-z\d])(?<![a-z\d][.-])"
_ENDS = r"(?![a-z\d]|[.-]\d|-[a-f\d]{4})"


@dataclass(frozen=True)
class _Kind:
    recognizer: EntityRecognizer
    candidate: re.Pattern[str]
    # One of these must be in the text, and stand just before the candidate. None is needed if there are none.
    cues: tuple[str, ...] = ()


def _kind(recognizer: EntityRecognizer, first: str, candidate: str, *cues: str) -> _Kind:
    return _Kind(recognizer, re.compile(f"(?={first}){_ALONE}(?:{candidate}){_ENDS}"), cues)


_KINDS = [
    _kind(presidio.UsSsnRecognizer(), r"\d{3}-", r"\d{3}-\d\d-\d{4}"),
    _kind(presidio.UsSsnRecognizer(), r"\d", r"\d{3}[ .]?\d\d[ .]?\d{4}", "ssn", "social sec", "social_sec"),
    _kind(presidio.UsItinRecognizer(), "9", r"9\d\d[ -]?\d\d[ -]?\d{4}", "itin", "taxpayer"),
    _kind(presidio.UsPassportRecognizer(), r"\w", r"[a-z\d]\d{8}", "passport"),
    _kind(presidio.UsBankRecognizer(), r"\d", r"\d{8,17}", "bank", "checking", "savings", "account n", "account_n"),
    _kind(
        presidio.UsLicenseRecognizer(),
        r"\w",
        r"[a-z]{0,2}\d{6,14}",
        "driver's li",
        "drivers li",
        "driving li",
        "driver li",
        "driver_li",
        "drivers_li",
    ),
    _kind(presidio.NhsRecognizer(), r"\d", r"\d{3}[ -]?\d{3}[ -]?\d{4}", "nhs"),
    _kind(
        presidio.UkNinoRecognizer(),
        r"\w",
        r"[a-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]",
        "national ins",
        "national_ins",
        "nino",
        "ni n",
    ),
    _kind(presidio.CryptoRecognizer(), "[13b]", r"(?:bc1|[13])(?![a-f\d]{25})[a-z\d]{25,59}"),
]

_CARDS = presidio.CreditCardRecognizer()
_CARD = re.compile(
    rf"(?=\d{{4}}){_ALONE}(?<!\+)(?=(\d{{12,19}}|\d{{4}}([ .-])\d{{4,6}}\2\d{{4,5}}(?:\2\d{{1,4}})?){_ENDS})"
)
_ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|6\d|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:2131|1800)\d{11}"
)
_CARD_CUE = re.compile(r"card|credit|debit|visa|amex|maestro|(?<![a-z])(?:cc|pan)(?![a-z])")

_IBANS = presidio.IbanRecognizer(exact_match=True)
_IBAN = re.compile(r"\b[a-z]{2}\d\d(?:[ -]?[a-z\d]{4}){2,7}(?:[ -]?[a-z\d]{1,3})?\b")

_IPS = presidio.IpRecognizer()
_IP = re.compile(
    r"(?=\d{1,3}\.)(?<![\w.])(?<![=~>]=)\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)"
    r"|(?=[a-f\d]{4}:)(?<![\w:])[a-f\d]{4}(?::[a-f\d]{0,4}){2,7}(?![\w:])"
)
_IP_CUE = re.compile(r"(?<![a-z])ip(?:v[46])?(?![a-z])")
_INTERNAL = [ipaddress.ip_network(block) for block in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")]


def find_numbers_of_record(text: Folded) -> Iterator[Finding]:
    for kind in _KINDS:
        if kind.cues and not any(cue in text.lower for cue in kind.cues):
            continue
        for match in kind.candidate.finditer(text.lower):
            before = text.before(match.start())
            if any(cue in before for cue in kind.cues) if kind.cues else not labels_a_thing(before):
                yield from _judge(kind.recognizer, text.text[match.start() : match.end()], match.start())
    for match in _IBAN.finditer(text.lower):
        # Short words that follow look like more groups, so the longest spelling that checks out is taken.
        spellings = (match[0].upper().rsplit(" ", dropped)[0] for dropped in range(min(match[0].count(" "), 3) + 1))
        yield from islice((found for one in spellings for found in _judge(_IBANS, one, match.start())), 1)
    yield from _cards(text)
    yield from _ip_addresses(text)


def _judge(recognizer: EntityRecognizer, candidate: str, offset: int) -> Iterator[Finding]:
    unparsed: Any = None  # These recognizers need no language model, whatever the annotation says.
    for result in recognizer.analyze(candidate, recognizer.supported_entities, unparsed)[:1]:
        yield Finding(offset + result.start, offset + result.end, result.entity_type)


def _cards(text: Folded) -> Iterator[Finding]:
    # Presidio's own pattern lacks the 2-series and takes timestamps for cards, so only its checksum is used.
    for match in _CARD.finditer(text.lower):
        start, end = match.span(1)
        digits = match[1].replace(match[2] or " ", "")
        before = text.before(start, 64)
        likely = _ISSUED.fullmatch(digits) and not labels_a_thing(before)
        if (likely or _CARD_CUE.search(before)) and _CARDS.validate_result(digits):
            yield Finding(start, end, "CREDIT_CARD")


def _ip_addresses(text: Folded) -> Iterator[Finding]:
    for match in _IP.finditer(text.lower):
        if _IPS.invalidate_result(match[0]):
            continue
        address, before = ipaddress.ip_address(match[0]), text.before(match.start())
        if address.is_loopback or address.is_unspecified or address.is_multicast or address.is_reserved:
            continue
        # An internal address is a server's and four small numbers are a version, unless the text calls them an IP.
        doubtful = any(address in block for block in _INTERNAL) or re.fullmatch(
            r"\d(?:\.\d\d?){2}\.\d+|\d+::", match[0]
        )
        if _IP_CUE.search(before) or not (doubtful or labels_a_thing(before) or before.endswith(("chrome/", "edg/"))):
            yield Finding(*match.span(), "IP_ADDRESS")
