"""Drops the read model, and waits until the gates have projected it again from the topics."""

import time
from collections.abc import Callable
from contextlib import closing, suppress

from unremember.events import topics
from unremember.log.offsets import Offsets
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings
from unremember.store import layout
from unremember.store.database import Database, connect, translated

Report = Callable[[int, int], None]  # How many records are done, and of how many.

# A gate exits when it finds its tables gone, and whatever supervises it may take this long to start it again.
_RESTART = 45.0


def rebuild(settings: Settings, report: Report, patience: float = _RESTART) -> int:
    """Returns the number of memories once every partition is served again. Kafka is only read."""
    with closing(connect(settings)) as db, translated():
        layout.drop(db)
    offsets = Offsets(settings)
    total = sum(sum(offsets.ends(topic)) for topic in topics.PROJECTED)
    with closing(connect(settings)) as db, translated():
        seen = time.monotonic()
        while not _ready(db, settings, lambda done: report(min(done, total), total)):
            if layout.gates_connected(db):
                seen = time.monotonic()
            elif time.monotonic() - seen > patience:
                raise Unavailable(
                    "gate",
                    "No gate is running, so the database was not built again and nothing is served. All data is safe "
                    "in Kafka. Start one with `unremember up` or `unremember worker`: it rebuilds by itself.",
                )
            time.sleep(0.1)
        return layout.memories_held(db)


def _ready(db: Database, settings: Settings, report: Callable[[int], None]) -> bool:
    with suppress(Unavailable):
        partitions = layout.standing(db).partitions
        report(sum(sum(each.offsets.values()) for each in partitions))
        return sum(each.ready for each in partitions) == settings.partitions
    return False
