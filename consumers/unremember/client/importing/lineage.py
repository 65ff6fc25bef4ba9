"""Sends sources before what was derived from them, whatever the file's order, and gives each link its new id.

Rows go in waves: first all that have no source in the file, then all whose sources have gone, and so on.
"""

from itertools import count
from typing import Any

from unremember.client.importing.staging import EXPIRED, WAITING, Staging
from unremember.model.reasons import Reason

_SOURCES = "edges e JOIN rows s ON s.handle = e.source"
# What was extracted from a transcript is meant to outlive it.
_BINDS = "(e.binds OR NOT s.turn)"


def plan_waves(staging: Staging) -> int:
    """Give each row its wave, and say how many waves there are."""
    db = staging.db
    db.execute(f"UPDATE rows SET wave = 0 WHERE NOT EXISTS (SELECT 1 FROM {_SOURCES} WHERE e.number = rows.number)")
    for wave in count(1):
        moved = db.execute(
            f"""UPDATE rows SET wave = -1 WHERE number IN (
                SELECT number FROM (SELECT DISTINCT e.number FROM {_SOURCES} WHERE s.wave = ?) heir
                WHERE NOT EXISTS (SELECT 1 FROM {_SOURCES} WHERE e.number = heir.number AND s.wave IS NULL))""",
            (wave - 1,),
        )
        if not moved.rowcount:
            break
        db.execute("UPDATE rows SET wave = ? WHERE wave = -1", (wave,))
        db.execute(
            f"""UPDATE rows SET fate = '{EXPIRED}', reason = '{EXPIRED}', message = 'A source of it has expired.'
            WHERE wave = ? AND fate = '{WAITING}' AND EXISTS (
                SELECT 1 FROM {_SOURCES} WHERE e.number = rows.number AND s.fate = '{EXPIRED}' AND {_BINDS})""",
            (wave,),
        )
    for (number,) in db.execute(f"SELECT number FROM rows WHERE wave IS NULL AND fate = '{WAITING}'").fetchall():
        staging.reject(number, Reason.INVALID, "derived_from: its sources lead round in a circle")
    return wave


def relinked(staging: Staging, number: int, item: dict[str, Any]) -> dict[str, Any] | None:
    """The write with the ids that its sources have now. None, and the row is rejected, if one of them is not there."""
    if not item.get("derived_from"):
        return item
    db, ids = staging.db, []
    (exported,) = db.execute("SELECT exported FROM rows WHERE number = ?", (number,)).fetchone()
    extracted = item.get("derivation") == "extracted"
    for source in item["derived_from"]:
        found = db.execute("SELECT line, id, fate, turn FROM rows WHERE handle = ? LIMIT 1000", (source,)).fetchall()
        if not found and not (exported and extracted):  # An export never holds a turn once it is extracted.
            ids.append(source)  # It may be a memory that is here already. If it is not, the gate refuses.
        for line, id, fate, turn in found:
            if id is not None:
                ids.append(id)
            elif not (extracted and turn and fate == EXPIRED):
                staging.reject(number, Reason.UNKNOWN_SOURCE, f"Its source on line {line} was not imported.")
                return None
    return item | {"derived_from": ids, "derivation": item.get("derivation") if ids else None}
