import subprocess
import sys

import phonenumbers
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from phonenumbers import PhoneNumberFormat, PhoneNumberType

from unremember.pii.folding import Folded
from unremember.pii.identifiers import identifiers_in, normalise

FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
SAME = [
    [
        "+44 20 7946 0958",
        "+442079460958",
        "0044 20 7946 0958",
        "+44 (0)20 7946 0958",
        "(+44) 20-7946-0958",
        "020 7946 0958",
        "(020) 7946\u20130958",
        "02079460958",
        "tel:+44-20-7946-0958",
        "020 7946 0958".translate(FULL_WIDTH),
    ],
    ["+1 415 555 0132", "(415) 555-0132", "415.555.0132", "4155550132", "1-415-555-0132", "415-555-0132 ext. 12"],
    ["+49 30 901820", "030/901820", "030 / 90 18 20", "0049 30 901820"],
    ["ana@example.com", "Ana@Example.COM", "mailto:ana@example.com", "Ana <ana@example.com>", "ana%40example.com"],
]


def held(text):
    return identifiers_in(Folded(text))


@pytest.mark.parametrize("spellings", SAME, ids=lambda spellings: spellings[0])
@pytest.mark.parametrize("frame", ["{}", "Try {}.", "({})", "use {}, 2 times", "{} 9am", "x={}&y=1", "请联系{}谢谢"])
def test_every_spelling_finds_every_other(spellings, frame):
    missed = [
        (typed, one) for typed in spellings for one in spellings if not normalise(typed) & held(frame.format(one))
    ]

    assert missed == []


def test_national_and_international_spellings_meet_in_every_country():
    formats = (PhoneNumberFormat.E164, PhoneNumberFormat.INTERNATIONAL, PhoneNumberFormat.NATIONAL)
    missed = []
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        for kind in (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE):
            number = phonenumbers.example_number_for_type(region, kind)
            if number and len(str(number.national_number)) >= 7:
                spellings = [phonenumbers.format_number(number, style) for style in formats]
                missed += [(a, b) for a in spellings for b in spellings if not normalise(a) & held(f"Try {b} today")]

    assert missed == []


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("+44 20 7946 0958", "+1 207 946 0958"),
        ("+44 20 7946 0958", "(207) 946-0958"),
        ("+33 6 12 34 56 78", "+31 6 12345678"),
        ("020 7946 0958", "020 7946 0959"),
        ("555 0132", "+1 415 555 0132"),
        ("ana@example.com", "diana@example.com"),
        ("ana@example.com", "ana@example.com.au"),
        ("ana@example.com", "ana+bob@example.com"),
        ("neil@example.com", "o'neil@example.com"),
    ],
)
def test_another_persons_identifier_is_not_found(typed, text):
    assert held(text)
    assert not normalise(typed) & held(text)


@pytest.mark.parametrize(
    "text",
    [
        "415-555-0132 415-555-0199",
        "+1 415 555 0199 / +1 415 555 0132",
        "4155550199,4155550132",
        "4155550199 4155550132",
        "415-555-0199/415-555-0132",
    ],
)
def test_numbers_side_by_side_are_both_found(text):
    assert normalise("+14155550132") & held(text)
    assert normalise("+14155550199") & held(text)


@pytest.mark.parametrize(
    "typed",
    ["", "Ana", "ana@", "@example.com", "12345", "a@b.co, c@d.co", "ana smith@example.com", "+1415555 +1415556"],
)
def test_what_is_not_one_identifier_is_refused(typed):
    with pytest.raises(ValueError, match="one email address, or one phone number"):
        normalise(typed)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("0123456789 +()-./@ab\u200b\u0130\n", max_size=40))
def test_no_surrounding_text_hides_an_address(noise):
    assert normalise("ana@example.com") <= held(f"{noise} ana@example.com {noise}")


def test_normalising_loads_no_scanner():
    code = "import sys, unremember.pii.identifiers; sys.exit(bool({'spacy', 'presidio_analyzer'} & set(sys.modules)))"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
