"""The categories that the scanner can find. A policy may name these and its own patterns, and nothing else."""

CATEGORIES = frozenset(
    {
        # Presidio's names.
        "CREDIT_CARD",
        "CRYPTO",
        "DATE_TIME",
        "EMAIL_ADDRESS",
        "IBAN_CODE",
        "IP_ADDRESS",
        "LOCATION",
        "PERSON",
        "PHONE_NUMBER",
        "UK_NHS",
        "UK_NINO",
        "US_BANK_NUMBER",
        "US_DRIVER_LICENSE",
        "US_ITIN",
        "US_PASSPORT",
        "US_SSN",
        # Ours.
        "DATE_OF_BIRTH",
        "HEALTH",
        "SECRET",
        "STREET_ADDRESS",
    }
)
