"""Signed notes and checkpoints, in the forms of c2sp.org/signed-note and c2sp.org/tlog-checkpoint, with Ed25519."""

import re
from base64 import b64decode, b64encode
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

KEY_NAME = "unremember"

_ED25519 = b"\x01"
_MOST_SIGNATURES = 100
_FORBIDDEN = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff]")
_NAME = r"[^\s+\x00-\x1f]+"
_BASE64 = "[A-Za-z0-9+/]"
_KEY = re.compile(rf"({_NAME})\+([0-9a-fA-F]{{8}})\+({_BASE64}{{44}})")
_LAST_GROUP = rf"{_BASE64}[AQgw]==|{_BASE64}{{2}}[AEIMQUYcgkosw048]="  # Spare bits are zero, so there is one spelling.
_SIGNATURE = re.compile(rf"\u2014 ({_NAME}) ((?:{_BASE64}{{4}})+(?:{_LAST_GROUP})?)")
_CHECKPOINT = re.compile(rf"([^\n]+)\n(0|[1-9][0-9]{{0,19}})\n({_BASE64}{{43}}=)\n(?:[^\n]+\n)*")


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes


def sign_note(text: str, name: str, key: Ed25519PrivateKey) -> str:
    """The text, a blank line and a signature line. The text must end in a newline."""
    if not text.endswith("\n") or _FORBIDDEN.search(text):
        raise ValueError("A note's text must end in a newline and hold no other control character.")
    signature = _key_id(name, key.public_key()) + key.sign(text.encode())
    return f"{text}\n\u2014 {name} {b64encode(signature).decode()}\n"


def verifier_key(name: str, public_key: Ed25519PublicKey) -> str:
    """The public key as one line, name+id+base64, which is all that a verifier needs."""
    return f"{name}+{_key_id(name, public_key).hex()}+{b64encode(_ED25519 + public_key.public_bytes_raw()).decode()}"


def open_note(note: str, verifier_key: str) -> str:
    """The note's text, if this key signed it. Signatures by other keys, such as a witness's, are passed over."""
    name, key_id, key = _parse_key(verifier_key)
    text, blank_line, rest = note.rpartition("\n\n")
    *lines, after = rest.split("\n", _MOST_SIGNATURES)
    signatures = [match for line in lines if (match := _SIGNATURE.fullmatch(line))]
    if not blank_line or after or not lines or len(signatures) < len(lines) or _FORBIDDEN.search(note):
        raise ValueError("That is not a signed note: it needs text, a blank line, signature lines and LF line ends.")
    text += "\n"
    named = [b64decode(match[2]) for match in signatures if match[1] == name]
    ours = [signature[4:] for signature in named if signature[:4] == key_id]
    if not ours:
        raise ValueError("The note was not signed with this key. Check that the key is from the same deployment.")
    try:
        for signature in ours:
            key.verify(signature, text.encode())
    except InvalidSignature:
        raise ValueError("The note's signature does not match its text: one of them has been changed.") from None
    return text


def public_key_of(key: Ed25519PrivateKey) -> str:
    """What `unremember audit key` prints."""
    return verifier_key(KEY_NAME, key.public_key())


def checked_key(text: str) -> str:
    """The public key without surrounding space. Raises ValueError if it is none."""
    _parse_key(text)
    return text.strip()


def checkpoint_text(origin: str, size: int, root: bytes) -> str:
    """The text to sign for the tree of `size` leaves in the log named `origin`."""
    text = f"{origin}\n{size}\n{b64encode(root).decode()}\n"
    if parse_checkpoint(text) != (origin, size, root):
        raise ValueError("A checkpoint's origin must be one line.")
    return text


def parse_checkpoint(text: str) -> Checkpoint:
    """Read the text that `open_note` returned. Extension lines are passed over."""
    match = _CHECKPOINT.fullmatch(text)
    if match is None:
        raise ValueError("That is not a checkpoint: it needs an origin, a size and a base64 root, a line each.")
    return Checkpoint(match[1], int(match[2]), b64decode(match[3]))


def _key_id(name: str, key: Ed25519PublicKey) -> bytes:
    if not re.fullmatch(_NAME, name):
        raise ValueError("A key's name cannot be empty, or hold a space or a plus sign.")
    return sha256(name.encode() + b"\n" + _ED25519 + key.public_bytes_raw()).digest()[:4]


@lru_cache(maxsize=8)
def _parse_key(text: str) -> tuple[str, bytes, Ed25519PublicKey]:
    if match := _KEY.fullmatch(text.strip()):
        name, key_id, raw = match[1], bytes.fromhex(match[2]), b64decode(match[3])
        key = Ed25519PublicKey.from_public_bytes(raw[1:])
        if raw.startswith(_ED25519) and key_id == _key_id(name, key):
            return name, key_id, key
    raise ValueError("That is not a public key, or it was copied wrongly. `unremember audit key` prints it.")
