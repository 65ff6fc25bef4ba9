"""Takes deleted rows out of Postgres's files. DELETE and plain VACUUM leave their bytes in the heap and the WAL."""

import time
from contextlib import suppress

from psycopg import errors, sql

from unremember.model.errors import Unavailable
from unremember.store.database import Database, column, value

# Reads queue behind a rewrite that waits for its lock, so it gives way soon and tries again.
_LOCK_WAITS_MS = [100] * 10 + [250] * 20 + [500] * 60

# A transaction anywhere in the cluster, or a snapshot in this database or a standby, keeps deleted rows in a rewrite.
_RUNNING = "SELECT pg_snapshot_xmin(pg_current_snapshot()) < %(next)s::xid8"
_LOOKING = """SELECT true FROM (
        SELECT backend_xmin AS oldest FROM pg_stat_activity
        WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker'
          AND (datname = current_database() OR datname IS NULL)
        UNION ALL SELECT xmin FROM pg_replication_slots) snapshots
    WHERE age(oldest) > age(%(next)s::xid8::xid) LIMIT 1"""
_WAL_FILES = "SELECT name FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}'"


def outwait_snapshots(db: Database, patience: float) -> bool:
    """True once no transaction can see a row that was deleted before this call."""
    parameters = {"next": value(db, "SELECT pg_snapshot_xmax(pg_current_snapshot())::text")}
    deadline = time.monotonic() + patience
    # In this order: while an old transaction runs, each new snapshot is as old.
    for query in (_RUNNING, _LOOKING):
        while value(db, query, parameters):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    return True


def rewrite(db: Database, part: str) -> bool:
    """Copy a table's living rows to new files. False if this role may not. The old files go at the next checkpoint."""
    file = "SELECT pg_relation_filenode(%(part)s::regclass)"
    before = value(db, file, {"part": part})
    try:
        for wait in _LOCK_WAITS_MS:
            db.execute("SELECT set_config('lock_timeout', %s, false)", (str(wait),))
            with suppress(errors.LockNotAvailable, errors.DeadlockDetected):
                db.execute(sql.SQL("VACUUM FULL {}").format(sql.Identifier(part)), prepare=False)
                # Without the privilege, Postgres passes over the table and reports success.
                return bool(value(db, file, {"part": part}) != before)
            time.sleep(0.1)
    finally:
        if not db.closed:
            db.execute("RESET lock_timeout")
    raise Unavailable("Postgres", f"Something keeps the table {part} locked, so it was not scrubbed. Try again.")


def clear_wal(db: Database) -> list[str]:
    """Have Postgres remove every WAL file that it has now. Gives the reasons why old WAL may remain somewhere."""
    doubts = _copies_of_wal(db)
    if value(db, "SELECT current_setting('wal_recycle')::boolean"):
        doubts.append("wal_recycle is on, so reused WAL files keep their old bytes")
    try:
        db.execute("CHECKPOINT", prepare=False)
        db.execute("SELECT pg_switch_wal()")
        old = set(column(db, _WAL_FILES))
        # Files that lie ready for later use may have been recycled once, so each is used up as well.
        for _ in range(2 if doubts else len(old) + 3):
            db.execute("CHECKPOINT", prepare=False)
            if old.isdisjoint(column(db, _WAL_FILES)):
                return doubts
            db.execute("SELECT pg_switch_wal()")
    except errors.InsufficientPrivilege:
        return [*doubts, "its role may not use CHECKPOINT, pg_switch_wal and pg_ls_waldir, so the WAL was not cleared"]
    return doubts or ["Postgres kept old WAL files"]


def _copies_of_wal(db: Database) -> list[str]:
    questions = {
        "current_setting('archive_mode') <> 'off'": "archive_mode is on, so the WAL archive holds it",
        "EXISTS (SELECT FROM pg_replication_slots)": "a replication slot keeps WAL, and its reader may hold a copy",
        "EXISTS (SELECT FROM pg_stat_replication)": "a standby has files of its own",
        "current_setting('wal_keep_size') <> '0'": "wal_keep_size keeps old WAL files",
    }
    answers = db.execute(f"SELECT {', '.join(questions)}").fetchall()[0]
    return [doubt for doubt, applies in zip(questions.values(), answers, strict=True) if applies]
