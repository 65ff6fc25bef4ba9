"""Counts and ages of the work that remains, over all tenants, for metrics and for `doctor`."""

from unremember.model.clock import DAY, SECOND
from unremember.store.database import Database
from unremember.store.gates import KEPT

# By name, then by label; a reading without a label has the key "".
Readings = dict[str, dict[str, float]]

_AGE = f"coalesce(%(now)s::bigint - min({{}}), 0)::float / {SECOND}"

_SINGLE = f"""SELECT * FROM
    (SELECT %(partitions)s::int - count(*) AS partitions_behind FROM progress WHERE ready) progress,
    (SELECT count(*) AS overdue_memories, {_AGE.format("expires_at")} AS oldest_overdue_seconds,
            {_AGE.format("CASE WHEN type = 'transcript' THEN expires_at END")} AS oldest_overdue_transcript_seconds
     FROM memories m WHERE phase = 'live' AND expires_at <= %(now)s AND {KEPT} IS NOT TRUE) overdue,
    (SELECT count(*) FILTER (WHERE kept IS NOT TRUE) AS pending_purges, count(*) FILTER (WHERE kept) AS held_purges
     FROM (SELECT DISTINCT id FROM revoked WHERE pending) due,
          LATERAL (SELECT {KEPT} AS kept FROM memories m WHERE m.id = due.id OFFSET 0) m) purges,
    (SELECT count(*) AS deletions_past_due FROM receipts
     WHERE stage IN ('hidden', 'removed') AND due <= %(now)s) receipts,
    (SELECT (max(expires_at) - %(now)s)::float / {SECOND} AS last_backup_expires_seconds,
            (%(now)s - max(started_at) FILTER (WHERE finished))::float / {SECOND} AS newest_backup_age_seconds
     FROM backups) backups,
    (SELECT count(*) AS holds_past_review FROM holds WHERE review_by <= %(now)s) holds"""

# A receipt whose memories are held has no `purged_at`.
_WAITING_SINCE = """CASE WHEN r.stage = 'hidden' THEN purged_at WHEN r.stage = 'scrubbed' THEN scrubbed_at
    WHEN declared_until IS NULL THEN removed_at END"""
_UNRESOLVED = f"""SELECT s.stage, r.* FROM unnest('{{hidden,removed,scrubbed}}'::text[]) s(stage), LATERAL (
    SELECT count(*) AS unresolved_deletions, {_AGE.format(_WAITING_SINCE)} AS deletion_wait_seconds
    FROM receipts r WHERE r.stage = s.stage) r"""

_REACHED = f"""SELECT s.stage,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY s.at - requested_at) / {SECOND} AS stage_median_seconds,
        max(s.at - requested_at)::float / {SECOND} AS stage_longest_seconds
    FROM receipts,
         LATERAL (VALUES ('removed', removed_at), ('scrubbed', scrubbed_at), ('complete', complete_at)) s(stage, at)
    WHERE s.at > %(now)s::bigint - {DAY} GROUP BY s.stage"""


def read(db: Database, partitions: int, now: int) -> Readings:
    readings: Readings = {}
    db.execute("SET statement_timeout = '8s'")  # Within a scrape's usual 10 s, also while a rebuild locks the tables.
    for query in (_SINGLE, _UNRESOLVED, _REACHED):
        rows = db.execute(query, {"now": now, "partitions": partitions})
        names = [column.name for column in rows.description or ()]
        for row in rows:
            values = dict(zip(names, row, strict=True))
            label = values.pop("stage", "")
            for name, value in values.items():
                if value is not None:
                    readings.setdefault(name, {})[label] = float(value)
    return readings
