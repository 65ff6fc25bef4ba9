"""Where removed text may still lie in files, and which topic settings a scrub has borrowed."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from unremember.store.database import Database, array, value

LOG = "log"


class Litter(NamedTuple):
    """All that was noted up to one moment, with each partition's time at that moment."""

    instance: str
    numbers: str  # An array literal. Rows are not committed in the order of their numbers, so a bound would not do.
    places: list[str]
    times: dict[int, int]

    @property
    def parts(self) -> list[str]:
        return sorted(set(self.places) - {LOG})


def noted(db: Database) -> Litter:
    instance, numbers, places, times = db.execute(
        """SELECT (SELECT instance::text FROM identity), coalesce(array_agg(number), '{}')::text,
                  coalesce(array_agg(DISTINCT place), '{}'), (SELECT json_object_agg(partition, time) FROM progress)
           FROM litter"""
    ).fetchall()[0]
    return Litter(instance, numbers, places, {int(partition): time for partition, time in (times or {}).items()})


def age(db: Database) -> float | None:
    """For how many seconds the oldest has waited."""
    seconds = value(db, "SELECT extract(epoch FROM now() - at) FROM litter ORDER BY number LIMIT 1")
    return None if seconds is None else float(seconds)


def is_current(db: Database, litter: Litter) -> bool:
    """False once the read model has been built anew, which may have brought bytes back."""
    return bool(value(db, "SELECT instance::text FROM identity") == litter.instance)


def clear(db: Database, litter: Litter, but: Collection[str]) -> None:
    """The places in `but` are noted afresh, so that the next scrub tries them again."""
    db.execute(
        """WITH cleared AS (DELETE FROM litter WHERE number = ANY(%s::bigint[])
                            AND (SELECT instance::text FROM identity) = %s)
           INSERT INTO litter (place) SELECT unnest(%s::text[])""",
        (litter.numbers, litter.instance, array(but)),
    )


def borrowed(db: Database) -> dict[tuple[str, str], str | None]:
    rows = db.execute("SELECT topic, setting, original FROM borrowed").fetchall()
    return {(topic, setting): original for topic, setting, original in rows}


def borrow(db: Database, originals: Mapping[tuple[str, str], str | None]) -> None:
    db.execute(
        "INSERT INTO borrowed SELECT * FROM unnest(%s::text[], %s::text[], %s::text[]) ON CONFLICT DO NOTHING",
        ([topic for topic, _ in originals], [setting for _, setting in originals], list(originals.values())),
    )


def given_back(db: Database, settings: Collection[str]) -> None:
    db.execute("DELETE FROM borrowed WHERE setting = ANY(%s)", (list(settings),))
