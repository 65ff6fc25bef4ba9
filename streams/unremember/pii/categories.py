"""What the scan can report. Names are Presidio's wherever it has one."""

from typing import NamedTuple

CATEGORIES = frozenset(
    {
        "CREDIT_CARD",
        "CRYPTO",
        "DATE_OF_BIRTH",
        "DATE_TIME",
        "EMAIL_ADDRESS",
        "HEALTH",
        "IBAN_CODE",
        "IP_ADDRESS",
        "LOCATION",
        "PERSON",
        "PHONE_NUMBER",
        "SECRET",
        "STREET_ADDRESS",
        "UK_NHS",
        "UK_NINO",
        "US_BANK_NUMBER",
        "US_DRIVER_LICENSE",
        "US_ITIN",
        "US_PASSPORT",
        "US_SSN",
    }
)


class Finding(NamedTuple):
    start: int
    end: int
    category: str
