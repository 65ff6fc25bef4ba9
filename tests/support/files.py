"""Searches every file of a stack for bytes, as someone with its disk would."""

import gzip
from contextlib import closing, suppress

from unremember.store.database import connect, value


def flush(stack):
    """Have Postgres write its buffers, so that a search of its files can find what it holds."""
    with closing(connect(stack.settings())) as db:
        db.execute("CHECKPOINT")
        # Compressed bytes would escape the search.
        assert value(db, "SHOW wal_compression") == "off"


def holders(folder, needles):
    """For each of the byte strings that occurs anywhere under a folder, the files that hold it."""
    found = {}
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        with suppress(FileNotFoundError):
            data = path.read_bytes()
            if path.suffix == ".gz":
                data = gzip.decompress(data)
            if path.suffix == ".log" and path.parent.parent.name == "kafka":
                _require_uncompressed(data)
            for needle in needles:
                if needle in data:
                    found.setdefault(needle, []).append(str(path.relative_to(folder)))
    return found


def _require_uncompressed(segment):
    """A batch is its offset, its length, and then that many bytes. The lowest bits of its attributes name a codec."""
    start = 0
    while start + 23 <= len(segment):
        assert segment[start + 22] & 7 == 0, "a compressed batch would escape the search"
        start += 12 + int.from_bytes(segment[start + 8 : start + 12])
