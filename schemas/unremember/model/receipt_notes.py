"""What a receipt's signature covers, so that anyone with the public key can check a receipt on its own."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def receipt_text(fields: Mapping[str, Any]) -> str:
    """The text of the signed note, from the receipt's JSON form."""
    covered = {name: value for name, value in fields.items() if name != "signature"}
    digest = hashlib.sha256(json.dumps(covered, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    return f"unremember receipt\n{digest}\n"
