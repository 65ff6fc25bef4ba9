"""Signed trails made without a stack, and ways to tamper with their bundles."""

import io
import json

from unremember.auditor import bundle
from unremember.auditor.leaves import HINT_BYTES, layouts
from unremember.auditor.verifying import verify
from unremember.events import codec
from unremember.events.audit import Checkpoint, Entry
from unremember.model import notes
from unremember.model.keyring import Keyring
from unremember.model.merkle import Frontier, leaf_hash

KEYRING = Keyring(b"m" * 32, b"s" * 32)
KEY = notes.public_key_of(KEYRING.signing_key)
ORIGIN = "unremember/0123/acme"
JANUARY_FIRST = 1_798_761_600_000_000
HOUR = 3_600_000_000


def entry(seq, **fields):
    """One an hour from 1 January 2027: a write, then a read, and so on."""
    write = {"action": "remember", "memory_id": f"m{seq}", "policy_ids": ["personal-data"], "policy_version": 1}
    read = {"action": "recall", "memory_ids": [f"m{seq - 1}"], "count": 1}
    usual = {"agent": ["planner", "support", "Büro"][seq % 3], "pii_categories": ["PERSON"] * (seq % 4 == 0)}
    chosen = usual | (read if seq % 2 else write) | fields
    return Entry(tenant="acme", seq=seq, at=JANUARY_FIRST + seq * HOUR, **chosen)


def records_of(entries, every=10, keyring=KEYRING):
    """The topic's entries and checkpoints, each with its offset."""
    tree, leaves, checkpoints = Frontier(), [], []
    for each in entries:
        leaves.append((2 * tree.size, codec.encode(each)))
        tree.append(leaves[-1][1])
        if tree.size % every == 0 or tree.size == len(entries):
            text = notes.checkpoint_text(ORIGIN, tree.size, tree.root())
            note = notes.sign_note(text, notes.KEY_NAME, keyring.signing_key)
            signed = Checkpoint(tenant="acme", id="latest", size=tree.size, at=each.at, note=note)
            checkpoints.append((2 * tree.size - 1, codec.encode(signed)))
    return leaves, checkpoints


def lines_of(entries, every=10, keyring=KEYRING):
    return list(bundle.lines(ORIGIN, *records_of(entries, every, keyring), keyring.signing_key, current=True))


def trail(size=30):
    return [entry(seq) for seq in range(size)]


def verified(lines, *earlier, **options):
    return verify(io.BytesIO(b"".join(lines)), KEY, earlier, **options)


def last_checkpoint(lines):
    return notes.parse_checkpoint(notes.open_note(verified(lines).checkpoint, KEY))


def index_of(lines, seq):
    return next(at for at, line in enumerate(lines) if json.loads(line).get("seq") == seq)


def edited(line, *, rehash=False, **changes):
    fields = json.loads(line) | changes
    if rehash:
        del fields["hash"]
        layout = layouts()[codec.encode(entry(0))[:10]]
        fields["hash"] = leaf_hash(layout.leaf(fields))[:HINT_BYTES].hex()
    return json.dumps(fields).encode() + b"\n"


def saved(path, lines):
    path.write_bytes(b"".join(lines))
    return path
