"""Creates and drops the read model. There are no migrations: a changed layout is projected again."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from psycopg import errors

from unremember.model.errors import Misconfigured
from unremember.store.database import SCHEMA, Database, decoder, translated, value
from unremember.store.progress import Projected

_SQL = Path(__file__).with_name("schema.sql").read_text()


def ensure(db: Database, log: str, derived_with: str) -> None:
    """Make sure that today's tables exist. `derived_with` names the code that computes their derived columns."""
    layout = hashlib.sha256((_SQL + derived_with).encode()).hexdigest()[:16]
    with db.transaction():
        _lock(db)
        if value(db, f"SELECT to_regclass('{SCHEMA}.identity')"):
            found = db.execute("SELECT layout, log FROM identity").fetchone()
            if found == (layout, log):
                return
            if found and found[1] != log:
                raise Misconfigured(
                    "This database was built from another Kafka log, and was left as it is. Check UNREMEMBER_KAFKA "
                    "and UNREMEMBER_POSTGRES. To replace its contents with this log's, run `unremember rebuild`."
                )
        drop(db)
        try:
            db.execute("CREATE EXTENSION IF NOT EXISTS vector")
            db.execute(f"CREATE SCHEMA {SCHEMA}")
        except (errors.InsufficientPrivilege, errors.FeatureNotSupported):
            raise Misconfigured(
                "Postgres needs pgvector (`CREATE EXTENSION vector`), and a role with CREATE on the database."
            ) from None
        db.execute(_SQL, prepare=False)
        db.execute("INSERT INTO identity (layout, log) VALUES (%s, %s)", (layout, log))


def drop(db: Database) -> None:
    """Drop every table. Running gates notice, exit, and build them again when they start."""
    with db.transaction():
        _lock(db)
        if value(db, f"SELECT to_regclass('{SCHEMA}.progress')"):
            db.execute("LOCK progress")  # Every step and read takes this table first, so none can deadlock with us.
        db.execute(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE")


class Standing(NamedTuple):
    instance: str  # New each time that the tables are made.
    log: str
    partitions: list[Projected]


def standing(db: Database) -> Standing:
    """How far every partition has come, at one moment. Raises Unavailable while there is no read model."""
    with translated():
        query = "SELECT instance::text, log, to_json(p)::text FROM progress p, identity ORDER BY partition"
        rows = db.execute(query).fetchall()
    instance, log, _ = rows[0] if rows else ("", "", "")
    return Standing(instance, log, [decoder(Projected)(row[2]) for row in rows])


def memories_held(db: Database) -> int:
    """How many memories the database has, of whichever log."""
    return (
        int(value(db, "SELECT count(*) FROM memories")) if value(db, "SELECT to_regclass('unremember.memories')") else 0
    )


def gates_connected(db: Database) -> bool:
    return _connected(db, "unremember-gate-")


def processes_connected(db: Database) -> bool:
    """Whether a gate, a janitor or a gateway is running against this database."""
    return _connected(db, "unremember-")


def _connected(db: Database, name: str) -> bool:
    query = """SELECT count(*) FROM pg_stat_activity
               WHERE datname = current_database() AND starts_with(application_name, %(name)s)"""
    return bool(value(db, query, {"name": name}))


def _lock(db: Database) -> None:
    db.execute("SELECT pg_advisory_xact_lock(hashtext('unremember layout'))")
