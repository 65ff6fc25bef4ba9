"""Topic settings that a scrub changes for a moment. They are put back even if the scrub's process dies."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from unremember.engine.desk import Desk
from unremember.events import topics
from unremember.log import tuning
from unremember.store import litter

ROLL, COMPACT = "segment.ms", "min.cleanable.dirty.ratio"
ROLL_AFTER_MS = 101

# Values that nobody would choose, so that they can be told from an operator's even when Postgres has been lost.
_VALUES = {ROLL: str(ROLL_AFTER_MS), COMPACT: "1.01E-15"}


@contextmanager
def borrowed(desk: Desk, setting: str, names: Collection[str]) -> Iterator[None]:
    """For whoever has the scrub's turn. Raises Misconfigured if Kafka declines."""
    if not names:
        yield
        return
    before = tuning.overrides(desk.settings, names, [setting])
    originals = {place: None if value == _VALUES[setting] else value for place, value in before.items()}
    litter.borrow(desk.db, originals)
    try:
        tuning.override(desk.settings, dict.fromkeys(originals, _VALUES[setting]))
        yield
    finally:
        _put_back(desk, originals, [setting])


def mend(desk: Desk) -> None:
    """Put back what an interrupted scrub left changed. For whoever has the scrub's turn."""
    shared = map(topics.shared, tuning.sharing_tenants(desk.settings))
    names = [topic.name for topic in (*topics.FIXED, *shared) if topic.holds_content]
    originals = litter.borrowed(desk.db)
    present = tuning.overrides(desk.settings, names, _VALUES)
    left = {place: originals.get(place) for place, value in present.items() if value == _VALUES[place[1]]}
    _put_back(desk, left, _VALUES)


def _put_back(desk: Desk, originals: tuning.Overrides, settings: Collection[str]) -> None:
    tuning.override(desk.settings, originals)
    litter.given_back(desk.db, settings)
