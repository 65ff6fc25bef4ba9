"""Verifies a receipt on its own."""

from pathlib import Path

from unremember.auditor.findings import Tampered
from unremember.auditor.leaves import Fields
from unremember.auditor.parsing import LINE_BYTES, unambiguous
from unremember.model import notes
from unremember.model.receipt_notes import receipt_text


def verify_receipt_file(path: Path, public_key: str) -> Fields:
    if path.stat().st_size > LINE_BYTES:
        raise ValueError(f"{path} is too large for a receipt, and does not start as a bundle in UTF-8 does.")
    return verify_receipt(path.read_bytes(), public_key)


def verify_receipt(data: str | bytes, public_key: str) -> Fields:
    """The fields of a receipt's JSON, all of which were signed. Raises Tampered, or ValueError if it is no receipt."""
    key = notes.checked_key(public_key)
    try:
        fields = unambiguous(data)
    except ValueError as error:
        cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
        raise ValueError(f"This is neither a bundle nor a receipt's JSON: {cause}.") from None
    if not isinstance(fields, dict) or not fields.keys() & {"signature", "stage"}:
        raise ValueError("This is neither a bundle nor one receipt, as `unremember receipt ID --json` prints it.")
    if not isinstance(note := fields.get("signature"), str):
        raise Tampered("signature", "This receipt has no signature. A preview has none, and proves nothing.")
    try:
        signed = notes.open_note(note, key)
    except ValueError as error:
        raise Tampered("signature", str(error)) from None
    if signed != receipt_text(fields):
        raise Tampered("edited", "This receipt was edited after it was signed.")
    return fields
