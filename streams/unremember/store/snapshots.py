"""Pooled, read-only snapshots for the gateway, and the signal that a gate has committed a step."""

import threading
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import NamedTuple

import psycopg
from psycopg_pool import ConnectionPool

from unremember.events.governance import Credential
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings
from unremember.store.database import CONNECT, Database, configure, connect, decoder, translated
from unremember.store.governance import REDATING
from unremember.store.progress import ANY_REQUEST

_CONNECTIONS = 12


class Standing(NamedTuple):
    """How far a snapshot has come in one partition, and the caller's credential in it."""

    ready: bool
    step: int
    time: int
    log: str
    credential: Credential | None
    redating_since: int | None  # When the tenant's oldest unfinished change of policies was applied.


class Pool:
    def __init__(self, settings: Settings) -> None:
        self._pool: ConnectionPool[Database] = ConnectionPool(
            settings.postgres,
            kwargs={**CONNECT, "application_name": "unremember-gateway"},
            configure=_configure,
            min_size=0,
            max_size=_CONNECTIONS,
            timeout=3,
            # Its pauses between attempts double, so a long outage would otherwise be noticed to end late.
            reconnect_timeout=0.5,
            open=True,
        )

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        """Every query in the block sees the same state. Nothing of one caller stays on the connection."""
        with translated():
            db = self._begin()
            try:
                yield db
            finally:
                with suppress(psycopg.Error):
                    db.pgconn.exec_(b"COMMIT")  # Not a rollback, after which the driver prepares everything anew.
                self._pool.putconn(db)

    def close(self) -> None:
        self._pool.close(timeout=1)

    def _begin(self) -> Database:
        for _ in range(_CONNECTIONS + 1):  # After a restart of Postgres, each pooled connection fails once.
            db = self._pool.getconn()
            with suppress(psycopg.OperationalError):
                begun = db.pgconn.exec_(b"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                if begun.status == psycopg.pq.ExecStatus.COMMAND_OK:
                    return db
            db.close()
            self._pool.putconn(db)
        raise Unavailable("Postgres")


def _configure(db: Database) -> None:
    configure(db)


def standing(db: Database, partition: int, tenant: str, credential: str) -> Standing | None:
    """None while the read model is missing or of an earlier layout, or its gate has not begun."""
    try:
        row = db.execute(
            f"""SELECT ready, step, time, (SELECT log FROM identity),
                       (SELECT to_json(c)::text FROM credentials c WHERE tenant = %s AND id = %s),
                       (SELECT min(applied_at) FROM policies WHERE tenant = %s AND {REDATING})
                FROM progress WHERE partition = %s""",
            (tenant, credential, tenant, partition),
        ).fetchone()
    except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
        return None
    if row is None:
        return None
    return Standing(row[0], row[1], row[2], row[3], row[4] and decoder(Credential)(row[4]), row[5])


class Commits:
    """Counts each partition's commits. It only hastens a waiter, who must also look of its own accord."""

    def __init__(self, settings: Settings) -> None:
        self.counts = [0] * settings.partitions
        self._answered = [deque[list[str]](maxlen=64) for _ in self.counts]  # By the latest commits, newest first.
        self._moved = [threading.Condition() for _ in self.counts]
        threading.Thread(target=self._listen, args=(settings,), name="commits", daemon=True).start()

    def wait(self, partition: int, seen: int, timeout: float, requests: Collection[str] | None = None) -> int:
        """For a commit after the one counted as `seen`, or for one that answers any of `requests`. Gives the count."""

        def has_come() -> bool:
            new, latest = self.counts[partition] - seen, self._answered[partition]
            if requests is None or new > len(latest):
                return new > 0
            return any(id == ANY_REQUEST or id in requests for answered in islice(latest, new) for id in answered)

        with self._moved[partition]:
            self._moved[partition].wait_for(has_come, timeout)
            return self.counts[partition]

    def _listen(self, settings: Settings) -> None:
        while True:
            with suppress(Unavailable), translated(), closing(connect(settings, "unremember-listener")) as db:
                db.execute("LISTEN unremember")
                for notice in db.notifies():
                    with suppress(ValueError, IndexError):
                        partition, *answered = notice.payload.split()
                        self._count(int(partition), answered)
            time.sleep(0.5)

    def _count(self, partition: int, answered: list[str]) -> None:
        with self._moved[partition]:
            self.counts[partition] += 1
            self._answered[partition].appendleft(answered)
            self._moved[partition].notify_all()
