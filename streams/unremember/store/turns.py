"""Lets one process at a time do a piece of work. A turn ends with its connection, so a crash holds nobody up."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from unremember.store.database import Database, value


@contextmanager
def turn(db: Database, work: str, pause: float = 0.1) -> Iterator[None]:
    parameters = {"name": f"unremember {work}"}
    # Not a blocking call: that would hold a snapshot, and a scrub waits for old snapshots to end.
    while not value(db, "SELECT pg_try_advisory_lock(hashtext(%(name)s))", parameters):
        time.sleep(pause)
    try:
        yield
    finally:
        if not db.closed:
            db.execute("SELECT pg_advisory_unlock(hashtext(%(name)s))", parameters)
