"""The vault's folders. Each declares how erasure reaches it, and nothing is written outside them."""

from typing import NamedTuple


class Folder(NamedTuple):
    name: str
    holds_content: bool
    erasure: str


ARCHIVES = Folder(
    "archives",
    True,
    "An archived copy is deleted, with all its versions, when its memory is forgotten or its own deadline passes.",
)
BACKUPS = Folder(
    "backups",
    True,
    "A backup is deleted whole when it expires. Until then, a restore replays the revocation ledger before it serves.",
)
MIRROR = Folder(
    "mirror",
    False,
    "There is nothing to erase: it copies the revocations, governance, audit and purges topics, which hold no content.",
)

FOLDERS = (ARCHIVES, BACKUPS, MIRROR)
