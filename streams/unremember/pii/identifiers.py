"""Emails and phone numbers in the forms by which a person is erased. Loads neither Presidio nor spaCy.

A national spelling does not say its country. So it has to meet the international spelling of the same number,
while two international numbers that share their national digits must not meet. That is why what a text holds and
what an officer seeks have different forms:

    spelling        a text holds            an officer seeks
    international   tel:+44…, abroad:020…   tel:+44…, tel:020…
    national        tel:020…                tel:020…, abroad:020…
"""

import re
from collections.abc import Iterable
from urllib.parse import unquote

import phonenumbers

from unremember.pii.emails import email_form, find_emails
from unremember.pii.folding import Folded
from unremember.pii.phones import Number, digits_of, find_numbers, international

_TYPED_PHONE = re.compile(
    r"(?:(?:tel|sms|phone|whatsapp):/*)?([ (\[]{0,3}\+?[\d ()\[\]./-]+?)(?:[ ,;]*(?:x|ext\.?=?|#) ?\d{1,6})?"
)
# A table of figures is not a list of phone numbers.
_MOST_UNCERTAIN = 256


def normalise(text: str) -> frozenset[str]:
    """The forms to seek for one email or phone number, as a person types it. Raises ValueError for anything else."""
    typed = Folded(unquote(text[:400]).replace("\u2014", "-").strip())
    if "@" in typed.text:
        typed = Folded(re.sub(r"\s*@\s*", "@", typed.text))
        emails = list(find_emails(typed))
        if len(emails) == 1 == typed.text.count("@") and _stands_alone(typed.lower, *emails[0][:2]):
            return frozenset({email_form(typed.text[emails[0].start : emails[0].end])})
    elif (phone := _TYPED_PHONE.fullmatch(typed.lower.strip("\"'<>,; "))) and 7 <= len(digits_of(phone[1])) <= 17:
        return frozenset(_phone_forms(phone[1], sought=True))
    raise ValueError(
        "An identifier must be one email address, or one phone number of at least 7 digits. Give each one separately."
    )


def identifiers_in(text: Folded, numbers: Iterable[Number] | None = None) -> set[str]:
    """The forms that a text holds. `numbers` saves finding its phone numbers a second time."""
    forms = {email_form(text.text[start:end]) for start, end, _ in find_emails(text)}
    spellings: dict[bool, dict[str, None]] = {True: {}, False: {}}
    for start, end, certain in find_numbers(text) if numbers is None else numbers:
        spellings[certain][text.text[start:end]] = None
    for spelling in (*spellings[True], *list(spellings[False])[:_MOST_UNCERTAIN]):
        forms |= _phone_forms(spelling, sought=False)
    return forms


def _stands_alone(typed: str, start: int, end: int) -> bool:
    """Whether the match is the whole address. A part of one would be somebody else's."""
    before, after = typed[:start], typed[end:]
    return (before.endswith(("<", "mailto:")) or not before.strip("\"'([ ")) and (
        after.startswith("?") or not after.strip("\"')]>.,; ")
    )


def _phone_forms(spelling: str, *, sought: bool) -> set[str]:
    number = international(spelling)
    if number is None:
        digits = digits_of(spelling)
        return {f"tel:{digits}", f"abroad:{digits}"} if sought else {f"tel:{digits}"}
    significant = phonenumbers.national_significant_number(number)
    region = phonenumbers.region_code_for_country_code(number.country_code or 0)
    national = {
        digits_of(phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)),
        (phonenumbers.ndd_prefix_for_region(region, True) or "") + significant,
        f"{number.country_code}{significant}",
    }
    kind = "tel" if sought else "abroad"
    return {f"tel:+{number.country_code}{significant}", *(f"{kind}:{digits}" for digits in national)}
