"""Phone numbers. Digits alone prove nothing, so a number needs a country code, a telling shape or a cue."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import phonenumbers

from unremember.pii.cues import labels_a_thing
from unremember.pii.folding import Folded

# Groups of digits that are not part of a word, an id, an amount or a time.
_RUN = re.compile(
    r"(?=[+(\d])(?<![a-z\d$€£#+])(?<!\d[.:/-])(?<!(?<!\d{3})\d,)(?<![a-f\d]{4}-)"
    r"(?:\(?\+ ?)?\(?\d(?:(?:[ .-]{0,3}\(|\)[ .-]{0,3}| ?[/-] ?|\.| {1,2})?\d){6,}+"
)
_GLUED = re.compile(r"(?!x\d|ext)[a-z_%]|[:,]\d\d(?!\d{4})|-[a-f\d]{4}\b")
_GROUP = re.compile(r"[^\s/]+")
_UNBROKEN = re.compile(r"\d{9,15}")
_NOT_DIGIT = re.compile(r"\D")
_OTHER_NUMBER = re.compile(
    r"(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d(?:\D.*)?|[0-3]?\d([./-])[0-3]?\d\2(?:19|20)\d\d(?: .*)?"  # Dates.
    r"|(?:19|20)\d\d ?[/-] ?(?:19|20)\d\d|\d{1,3}(?:\.\d{1,3}){3}(?:/\d+)?|\+?[1-9]\d*\.\d+"  # Years, IPs, decimals.
    r"|1[5-9]\d{8}(?:\d{3})?|\d{3}-\d\d-\d{4}|(?:\d ){4}.*"  # Unix times, social security numbers, lists.
)
_SHAPE = re.compile(
    r"(?:(?:00)?1[ .-]?)?(?:\(\d{3}\)[ -]?\d{3}[ .-]?|[2-9]\d\d[ .-]\d{3}[.-]|[2-9]\d\d [2-9]\d\d )\d{4}"
    r"|(?=(?:\D*\d){9,11}$)(?!\d{5}-\d{4}$)\(?0[1-9]\d{0,3}(?:\)? ?[/-] ?|\) ?|[ .])\d{2,8}(?:[ .-]\d{2,6}){0,3}"
    r"|\(\d{2,4}\) ?\d{3,5}[ -]\d{3,4}|07\d{9}"
)
_CUE = re.compile(
    r"phone|mobile|whatsapp|landline|voicemail|hotline|msisdn|telefon|teléfono"
    r"|(?<![a-z])(?:tel|cell|fax|sms|mob|ph|dial\w*|(?:call|ring|text|messag|reach|contact)(?:e|s|ed|ing)?"
    r"(?: \w+){0,4}[ :-]*$|(?:my|his|her|your|their|our|new|this|home|work|office|'s) number"
    r"|(?:home|work|office|desk):)(?![a-z])"
)
_CUE_AFTER = re.compile(
    r"(?:x\d+)?[ (-]{1,3}(?:mobile|cell|fax|phone|office|home|work|is my (?:\w+ )?(?:number|phone))\b"
)


class Number(NamedTuple):
    start: int
    end: int
    certain: bool  # Otherwise it only could be a phone number: enough to erase by, but not to report.


def find_numbers(text: Folded) -> Iterator[Number]:
    for run in _RUN.finditer(text.lower):
        start, end = run.span()
        if _GLUED.match(text.lower, end):
            end = text.lower.rfind(" ", start, end)
        if end - start >= 7:
            yield from _split(text, start, end)


def international(spelling: str) -> phonenumbers.PhoneNumber | None:
    """The number, if it is spelt with a country code and has a length that this country uses."""
    digits = digits_of(spelling)
    if len(digits) == 11 and digits[0] == "1" and "+" not in spelling:
        # North America's trunk prefix is also its country code. Other countries' numbers can start with 1 too.
        number = phonenumbers.parse("+" + digits)
        return (
            number
            if spelling.lstrip("(")[1] in " .-(" or (spelling.isdigit() and phonenumbers.is_valid_number(number))
            else None
        )
    if "+" not in spelling:
        prefix = next((prefix for prefix in ("00", "011") if digits.startswith(prefix)), None)
        # Some countries have area codes that start with 011, but no national number of theirs is this long.
        if prefix is None or len(digits) < (10 if prefix == "00" else 13):
            return None
        digits = digits.removeprefix(prefix)
    try:
        number = phonenumbers.parse("+" + digits)
    except phonenumbers.NumberParseException:
        return None
    possible = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    return number if possible else None


def digits_of(spelling: str) -> str:
    return _NOT_DIGIT.sub("", spelling)


def _split(text: Folded, start: int, end: int) -> Iterator[Number]:
    """A run may hold several numbers, or one with a house number or an hour beside it."""
    run = text.lower[start:end]
    if run.replace(".", "", 1).isdigit() and (len(run) > 15 or _OTHER_NUMBER.fullmatch(run)):
        return
    before = text.before(start)
    groups = [group.span() for group in _GROUP.finditer(text.lower, start, end)]
    first, found = 0, False
    while first < len(groups):
        left = groups[first][0]
        # Only the start of a run, or a group with punctuation of its own, can begin a number.
        opens = first == 0 or found or not text.lower[left : groups[first][1]].isdigit() or text.lower[left] == "0"
        right = _longest(text.lower, left, [right for _, right in groups[first : first + 7]]) if opens else None
        if right is None:
            if len(groups) > 1 and _UNBROKEN.fullmatch(text.lower, *groups[first]):
                yield from _split(text, *groups[first])
            first += 1
            continue
        # Digits in even groups are a card or an account, and no part of them is a phone number.
        if (left, right) != (start, end) and re.fullmatch(r"(?:\d{4} ){3,}\d{1,4}", run):
            return
        found = True
        yield Number(left, right, "+" in run or not labels_a_thing(before))
        while first < len(groups) and groups[first][0] < right:
            first += 1
        if (left, right) == (start, end):
            return
    if 7 <= len(digits_of(run)) <= 15 and not _OTHER_NUMBER.fullmatch(run) and not (found and "+" in run):
        cued = _CUE.search(before) or _CUE_AFTER.match(text.after(end)) or re.match(r"\+\d{1,3}[ (-]+\d+[ )-]", run)
        yield Number(start, end, bool(cued) and not found and not labels_a_thing(before))


def _longest(text: str, start: int, ends: list[int]) -> int | None:
    """Where the phone number that starts here ends, if its spelling alone shows that it is one."""
    possible = None
    for end in reversed(ends):
        spelling = text[start:end]
        if not 7 <= len(spelling) <= 28 or _OTHER_NUMBER.fullmatch(spelling):
            continue
        if _SHAPE.fullmatch(spelling):
            return end
        if spelling.startswith(("+", "(+", "00", "011")) and (number := international(spelling)):
            if phonenumbers.is_valid_number(number):
                return end
            if "+" in spelling or not spelling.isdigit():
                possible = end
    return possible
