"""Where the rows of a file wait between being read and being sent, so that a file of any size takes little memory.

It is a temporary SQLite database. SQLite unlinks its file as it creates it, so no text stays behind after a crash.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

WAITING, CREATED, REPEATED, EXPIRED, REJECTED = "waiting", "created", "repeated", "expired", "rejected"

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE rows (
    number INTEGER PRIMARY KEY, line INTEGER, fate TEXT, handle TEXT, exported INTEGER, turn INTEGER,
    no_policy INTEGER, shortened INTEGER, wave INTEGER, id TEXT, reason TEXT, message TEXT
);
CREATE TABLE texts (number INTEGER PRIMARY KEY, data TEXT, item TEXT);
CREATE TABLE edges (number INTEGER, source TEXT, binds INTEGER, PRIMARY KEY (number, source)) WITHOUT ROWID;
CREATE TABLE seen (key TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
CREATE INDEX by_handle ON rows (handle) WHERE handle IS NOT NULL;
CREATE INDEX by_wave ON rows (wave);
CREATE INDEX by_source ON edges (source);
"""


class Reject(NamedTuple):
    line: int
    row: int  # Counted from 1. It tells apart the rows of a JSON document that is all on one line.
    reason: str
    message: str
    data: Any


class Staging:
    def __init__(self) -> None:
        self.db = sqlite3.connect("", check_same_thread=False)
        self.db.executescript(_SCHEMA)

    def add(self, number: int, line: int, data: str) -> None:
        self.db.execute("INSERT INTO rows (number, line, fate) VALUES (?, ?, ?)", (number, line, WAITING))
        self.db.execute("INSERT INTO texts (number, data) VALUES (?, ?)", (number, data))

    def describe(self, number: int, item: str, sources: Iterable[str], *, extracted: bool, **columns: Any) -> None:
        self.db.execute("UPDATE texts SET item = ? WHERE number = ?", (item, number))
        self.update(number, **columns)
        self.db.executemany(
            "INSERT OR IGNORE INTO edges VALUES (?, ?, ?)", ((number, s, not extracted) for s in sources)
        )

    def update(self, number: int, **columns: Any) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.db.execute(f"UPDATE rows SET {assignments} WHERE number = ?", (*columns.values(), number))

    def reject(self, number: int, reason: str, message: str) -> None:
        fate = EXPIRED if reason == EXPIRED else REJECTED
        self.update(number, fate=fate, reason=reason, message=message.encode(errors="replace").decode())

    def times_seen(self, key: str) -> int:
        """Counts this time too."""
        self.db.execute("INSERT INTO seen VALUES (?, 1) ON CONFLICT (key) DO UPDATE SET times = times + 1", (key,))
        return int(self.db.execute("SELECT times FROM seen WHERE key = ?", (key,)).fetchone()[0])

    def count(self, condition: str) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM rows WHERE {condition}").fetchone()[0])

    def tally(self, column: str) -> dict[str, int]:
        query = f"SELECT {column}, count(*) FROM rows WHERE {column} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC"
        return dict(self.db.execute(query))

    def waiting(self, wave: int) -> Iterator[tuple[int, dict[str, Any]]]:
        """The writes of one wave, in the file's order. Rows may be updated meanwhile."""
        query = """SELECT number, item FROM rows JOIN texts USING (number)
            WHERE wave = ? AND number > ? AND fate = 'waiting' ORDER BY number LIMIT 50"""
        after = 0
        while page := self.db.execute(query, (wave, after)).fetchall():
            yield from ((number, json.loads(item)) for number, item in page)
            after = page[-1][0]

    def rejects(self) -> Iterator[Reject]:
        query = """SELECT line, number, reason, message, data FROM rows JOIN texts USING (number)
            WHERE reason IS NOT NULL ORDER BY number"""
        for line, number, reason, message, data in self.db.execute(query):
            yield Reject(line, number, reason, message, json.loads(data))

    def close(self) -> None:
        self.db.close()
