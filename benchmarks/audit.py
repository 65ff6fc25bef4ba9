"""How fast the audit trail is exported and verified, and how much memory the verifier needs."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, seconds
from benchmarks.seeding import new_tenant, seed
from unremember.auditor import bundle
from unremember.auditor.verifying import verify_file
from unremember.client.auditing import RemoteTrail
from unremember.events import codec
from unremember.events.audit import Checkpoint, Entry
from unremember.events.writes import Write
from unremember.local.stack import LocalStack
from unremember.model import clock, notes
from unremember.model.auditing import OfTrail
from unremember.model.keyring import Keyring
from unremember.model.merkle import Frontier

_EXPORTED = 20_000
_VERIFIED = 300_000
_ORIGIN = "unremember/0123456789abcdef/benchmark"
_PER_CHECKPOINT = 1000

# The peak is read from /proc where there is one: on Linux, ru_maxrss starts at the parent's size.
_PEAK = """
import re, resource, sys
from pathlib import Path
from unremember.auditor.verifying import verify_file
verify_file(Path(sys.argv[1]), sys.argv[2])
if (status := Path("/proc/self/status")).exists():
    print(int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]) / 2**10)
else:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)
"""


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path, memory = Path(folder, "audit.jsonl"), new_tenant(stack)
        writes = (
            Write(request_id=str(number), content=f"Fact {number}", subject=f"s{number % 100}", agent="support")
            for number in range(max(10, int(_EXPORTED * scale)))
        )
        seed(stack, memory, writes)
        trail = RemoteTrail(memory)
        took = seconds(lambda: bundle.save(trail.export(OfTrail()), path))
        count = verify_file(path, trail.public_key()).entries
        yield Figure(f"Export an audit trail of {count:,} entries through the gateway", count / took, "entries/s")

        keyring, size = Keyring.generate(), max(100, int(_VERIFIED * scale))
        key = notes.public_key_of(keyring.signing_key)
        for count in (size // 10, size):
            bundle.save(_generated(count, keyring), path)
            peak = float(subprocess.check_output([sys.executable, "-c", _PEAK, path, key]))
            yield Figure(f"Peak memory to verify {count:,} audit entries", peak, "MB")
        took = seconds(lambda: verify_file(path, key))
        yield Figure(f"Verify {size:,} generated audit entries, half writes and half reads", size / took, "entries/s")


def _generated(count: int, keyring: Keyring) -> Iterator[bytes]:
    """Made without the gate, which would take minutes to decide so many."""
    tree, entries, checkpoints, start = Frontier(), [], [], clock.now()
    for seq in range(count):
        entries.append((2 * seq, codec.encode(_entry(seq, start + 5000 * seq))))
        tree.append(entries[-1][1])
        if tree.size % _PER_CHECKPOINT == 0 or tree.size == count:
            text = notes.checkpoint_text(_ORIGIN, tree.size, tree.root())
            note = notes.sign_note(text, notes.KEY_NAME, keyring.signing_key)
            signed = Checkpoint(tenant="benchmark", id="latest", size=tree.size, at=start, note=note)
            checkpoints.append((2 * seq + 1, codec.encode(signed)))
    return bundle.lines(_ORIGIN, entries, checkpoints, keyring.signing_key, current=True)


def _entry(seq: int, at: int) -> Entry:
    id = f"{seq:032x}"
    entry = Entry(tenant="benchmark", seq=seq, at=at, action="remember", agent="support", purpose="general")
    entry.initiator = "support (0123456789ab)"
    if seq % 2:
        entry.action, entry.count, entry.memory_ids = "recall", 5, [f"{seq + each:032x}" for each in range(5)]
    else:
        entry.id = entry.memory_id = entry.checksum = id
        entry.position, entry.revision, entry.policy_version, entry.strategy = f"1:0:{seq}", 1, 1, "hard_delete"
        entry.policy_ids, entry.pii_categories = ["personal-data", "shared-memory"], ["PERSON"]
    return entry
