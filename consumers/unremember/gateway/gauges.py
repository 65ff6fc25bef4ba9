"""The state of the whole deployment, read from Kafka's offsets and from Postgres when it is scraped.

Every gateway reports the same values, so take their `max`. A value that cannot be read is left out, and never 0.
"""

import time
from collections.abc import Iterator
from contextlib import closing

from prometheus_client.core import GaugeMetricFamily

from unremember.gateway.links import Links
from unremember.gateway.traffic import traffic_of
from unremember.model import clock
from unremember.model.errors import Unavailable
from unremember.store import vitals
from unremember.store.database import connect, translated

# Each gauge's label, if it has one, and its meaning.
GAUGES: dict[str, tuple[str | None, str]] = {
    "service_up": ("service", "1 if Kafka, or Postgres with its read model, answers this gateway."),
    "queue_records": ("queue", "Records that wait in `memory` for the tagger, or in `commands` for the gate."),
    "queue_age_seconds": ("queue", "Age of the oldest of them, since this gateway first saw it."),
    "refusing_writes": (None, "1 while a backlog or a filling disk refuses new writes."),
    "disk_free_bytes": ("disk", "Room on each watched disk."),
    "partitions_behind": (None, "Partitions that Postgres has not caught up with. Their tenants are not served."),
    "overdue_memories": (None, "Expired memories that nothing keeps, and that are not purged yet. None is served."),
    "oldest_overdue_seconds": (None, "How long ago the first of them expired."),
    "oldest_overdue_transcript_seconds": (None, "The same, for transcripts alone."),
    "pending_purges": (None, "Hidden memories that wait for their purge, and that nothing keeps."),
    "held_purges": (None, "Hidden memories that a hold or a legal minimum keeps."),
    "unresolved_deletions": ("stage", "Receipts that are not complete, by the stage that they are at."),
    "deletion_wait_seconds": ("stage", "The longest wait at a stage, leaving out holds and providers' deadlines."),
    "deletions_past_due": (None, "Receipts past their due date that are not scrubbed."),
    "stage_median_seconds": ("stage", "Median time from request to a stage, among those that reached it in 24 hours."),
    "stage_longest_seconds": ("stage", "The longest such time."),
    "last_backup_expires_seconds": (None, "Time until the last backup expires. Absent if there is none."),
    "newest_backup_age_seconds": (None, "Age of the newest finished backup. Absent if there is none."),
    "holds_past_review": (None, "Holds and restrictions whose review date has passed."),
}
PREFIX = "unremember_"
_REST = 10  # After asking Postgres, rest so many times as long: scraping can never take much of its time.


class Gauges:
    """A collector, for one thread at a time."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._stored: vitals.Readings = {}
        self._stale_at = 0.0

    def collect(self) -> Iterator[GaugeMetricFamily]:
        pressure, stored = traffic_of(self._links).pressure, self._from_postgres()
        queues = pressure.queues
        readings: vitals.Readings = {
            "service_up": {"kafka": bool(queues), "postgres": bool(stored)},
            "queue_records": {name: queue.records for name, queue in queues.items()},
            "queue_age_seconds": {name: queue.age for name, queue in queues.items()},
            "refusing_writes": {"": pressure.cause is not None},
            "disk_free_bytes": {**pressure.free},
            **stored,
        }
        for name, (label, meaning) in GAUGES.items():
            family = GaugeMetricFamily(PREFIX + name, meaning, labels=[label] if label else [])
            for key, value in readings.get(name, {}).items():
                family.add_metric([key] if label else [], float(value))
            yield family

    def _from_postgres(self) -> vitals.Readings:
        if time.monotonic() >= self._stale_at:
            settings = self._links.settings
            try:
                # Not from the pool, whose snapshots are refused just when an operator most needs to see.
                with closing(connect(settings, "unremember-metrics")) as db, translated():
                    started = time.monotonic()
                    self._stored = vitals.read(db, settings.partitions, clock.now())
                    self._stale_at = time.monotonic() + min(60, _REST * (time.monotonic() - started))
            except Unavailable:
                self._stored = {}
        return self._stored
