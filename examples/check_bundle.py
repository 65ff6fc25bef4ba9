"""Checks an audit bundle without Unremember: python check_bundle.py BUNDLE KEY_FILE

It needs only the `cryptography` package, and is short enough to read before you trust it. Unlike
`unremember audit verify`, it does not say what went wrong, and it takes no earlier checkpoint.
"""

import json
import sys
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

# Never take the layout from the bundle: it decides what each signed byte means.
PREFIX = "c301421ba3dbccb1adb3"
FIELDS = """tenant id seq at action reason? detail? position? memory_id? revision? memory_ids count? checksum?
policy_ids policy_version? strategy? pii_categories agent? pipeline? purpose? initiator case? due? target?"""
OPTIONAL = {name.rstrip("?"): name.endswith("?") for name in FIELDS.split()}


def avro(value):
    if isinstance(value, str):
        return avro(len(value.encode())) + value.encode()
    if isinstance(value, list):
        return avro(len(value)) + b"".join(map(avro, value)) + b"\0"
    rest, data = (value << 1) ^ (value >> 63), b""
    while rest > 127:
        rest, data = rest >> 7, data + bytes([rest & 127 | 128])
    return data + bytes([rest])


def leaf(entry):
    data = bytes.fromhex(PREFIX)
    for name, optional in OPTIONAL.items():
        value = entry.get(name)
        if name in ("at", "due") and isinstance(value, str):
            value = (datetime.fromisoformat(value) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
        data += b"\0" if value is None else b"\2" * optional + avro(value)
    return data


def root(subtrees):
    return subtrees[0] if len(subtrees) == 1 else sha256(b"\1" + subtrees[0] + root(subtrees[1:])).digest()


def signed_lines(note, key):
    text, signature = note.rsplit("\n\n", 1)
    key.verify(b64decode(signature.split()[2])[4:], f"{text}\n".encode())  # Raises if it does not match.
    return text.split("\n")


def check(lines, key):
    origin, subtrees, size, signed = next(lines)["origin"], [], 0, 0
    for line in lines:
        if line.keys() == {"seal"}:
            counted = signed_lines(line["seal"], key)[2] == f"entries {size}"
            return counted and signed == size and next(lines, None) is None
        if line.keys() == {"checkpoint"}:
            if signed_lines(line["checkpoint"], key) != [origin, str(size), b64encode(root(subtrees)).decode()]:
                return False
            signed = size
        elif line.keys() != {"leaf_prefix", "fields"}:
            if line.keys() - {"hash", *OPTIONAL}:
                return False
            subtrees.append(sha256(b"\0" + leaf(line)).digest())
            size += 1
            while len(subtrees) > size.bit_count():
                subtrees[-2:] = [root(subtrees[-2:])]
    return False


if __name__ == "__main__":
    public_key = Ed25519PublicKey.from_public_bytes(b64decode(Path(sys.argv[2]).read_text().split("+", 2)[2])[1:])
    with open(sys.argv[1], "rb") as file:
        if not check(map(json.loads, file), public_key):
            sys.exit("NOT VERIFIED")
    print("Verified")
