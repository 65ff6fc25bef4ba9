"""How far each partition has been projected."""

import json
from collections.abc import Collection

from msgspec import Struct

from unremember.store.database import Database, load, value

ANY_REQUEST = "*"
_NOTICE_CHARS = 1900  # A notification holds 8,000 bytes.


class Projected(Struct):
    partition: int
    ready: bool
    step: int
    time: int
    offsets: dict[str, int]


def gate_name(partition: int) -> str:
    return f"unremember-gate-{partition}"


def evict_other_gates(db: Database) -> None:
    """End the connection of the partition's previous gate, which may be paused in the middle of a step."""
    db.execute(
        """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
           WHERE application_name = current_setting('application_name') AND datname = current_database()
             AND pid <> pg_backend_pid()"""
    )


def read(db: Database, partition: int, *, lock: bool = False) -> Projected | None:
    query = "SELECT * FROM progress WHERE partition = %(partition)s" + (" FOR UPDATE" if lock else "")
    return next(iter(load(db, Projected, query, {"partition": partition})), None)


def write(db: Database, projected: Projected, answered: Collection[str] = (ANY_REQUEST,)) -> None:
    """Store it, and on commit tell the gateways which requests have their answer."""
    named = " ".join(answered)
    notice = f"{projected.partition} {named if len(named) <= _NOTICE_CHARS else ANY_REQUEST}"
    db.execute(
        """WITH stored AS (
               INSERT INTO progress VALUES (%s, %s, %s, %s, %s) ON CONFLICT (partition) DO UPDATE
               SET ready = excluded.ready, step = excluded.step, time = excluded.time, offsets = excluded.offsets)
           SELECT pg_notify('unremember', %s)""",
        (projected.partition, projected.ready, projected.step, projected.time, json.dumps(projected.offsets), notice),
    )


def all_ready(db: Database, partitions: int) -> bool:
    return bool(value(db, "SELECT count(*) FROM progress WHERE ready") == partitions)
