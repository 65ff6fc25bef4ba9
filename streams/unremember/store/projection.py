"""Projects events into the tables. Projecting the same events again changes nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import msgspec
import numpy as np
from pgvector import HalfVector
from pgvector.psycopg import register_vector

from unremember.events.audit import DISCLOSURES, Entry
from unremember.events.facts import Body, Fact, Lineage, Padding, Removed, Revocation, SharedValue, State, Tombstone
from unremember.events.governance import Cut, Deployment, Hold, Receipt
from unremember.model.clock import DAY
from unremember.store.database import Database, array, each

# Their ids are keyed by tenant already, so the id alone is their primary key.
_BY_ID = {kind.kind for kind in (State, Tombstone, Cut, Receipt)}
_NOT_STORED = {Deployment.kind, SharedValue.kind, Padding.kind}


class Projection:
    def __init__(self, db: Database, words: Callable[[Body], bytes]) -> None:
        register_vector(db)
        self._db = db
        self._words = words

    def apply(self, facts: Iterable[Fact]) -> None:
        """Where several facts share a key, the last one counts."""
        entries: list[Entry] = []
        latest: dict[str, Fact] = {}
        for fact in facts:
            if isinstance(fact, Entry):
                entries.append(fact)
            else:
                latest[fact.place()[1]] = fact
        stored: dict[str, list[Any]] = defaultdict(list)
        removed: dict[str, list[Removed]] = defaultdict(list)
        for fact in latest.values():
            if isinstance(fact, Removed):
                removed[fact.of].append(fact)
            else:
                stored[fact.kind].append(fact)
        pages = stored.pop(Revocation.kind, [])
        for kind in removed.keys() - _NOT_STORED:
            self._remove(kind, removed[kind])
        for kind in stored.keys() - _NOT_STORED:
            self._store(kind, stored[kind])
        for page in pages:  # After the memories, whose rows say what is still to be purged.
            self._revoke(page)
        if entries:
            self._record(entries)

    def litter(self, *, everywhere: bool = False) -> None:
        """Note that the log, or after an unfinished transaction any part of `bodies`, may hold removed text."""
        self._db.execute("INSERT INTO litter (place) VALUES ('log')")
        if everywhere:
            self._db.execute(
                "INSERT INTO litter (place) SELECT inhrelid::regclass FROM pg_inherits"
                " WHERE inhparent = 'bodies'::regclass"
            )

    def caught_up(self, partition: int) -> None:
        """Compacted topics show a changed memory as a new one, so gateways must check all that they keep."""
        self._touch({f"gate/{partition}"})

    def _store(self, kind: str, facts: list[Any]) -> None:
        if kind == Body.kind:
            self._store_bodies(facts)
        elif kind == Lineage.kind:
            self._remove(kind, facts)
            self._db.execute(
                "INSERT INTO lineage SELECT DISTINCT unnest(sources), id"
                " FROM json_to_recordset(%s) AS edges(id text, sources text[])",
                (_json(facts),),
            )
        else:
            upsert = _upsert(kind, facts[0].__struct_fields__)
            self._db.execute(_VERSIONED.format(upsert) if kind == State.kind else upsert, (_json(facts),))
        if kind == State.kind:
            if archived := [state.id for state in facts if state.phase == "archived"]:
                self._settle(archived, "cause = 'expiry'")
        elif kind == Hold.kind:
            self._touch({f"{hold.tenant}/holds" for hold in facts})

    def _remove(self, kind: str, facts: Sequence[Fact]) -> None:
        ids = array(fact.id for fact in facts)
        if kind == Body.kind:
            self._remove_bodies([fact.id.split("/") for fact in facts])
        elif kind in _BY_ID or kind == Lineage.kind:
            self._db.execute(f"DELETE FROM {kind} WHERE id = ANY(%s::text[])", (ids,))
        else:
            for fact in facts:
                self._db.execute(f"DELETE FROM {kind} WHERE tenant = %s AND id = %s", (fact.tenant, fact.id))
        if kind == State.kind:
            self._settle([fact.id for fact in facts], "true")
        elif kind == Hold.kind:
            self._touch({f"{fact.tenant}/holds" for fact in facts})

    def _store_bodies(self, bodies: list[Body]) -> None:
        # COPY cannot upsert, and a body comes again when it is embedded anew.
        self._remove_bodies([(body.id, body.revision) for body in bodies])
        with self._db.cursor().copy("COPY bodies FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(_BODY_TYPES)
            for body in bodies:
                rows = np.frombuffer(body.vectors, "<f2").reshape(-1, body.dimensions or 1)
                names = (body.subject, body.about, body.key, body.source, body.thread)
                head = (body.tenant, body.id, body.revision, body.at, body.content_is_json, body.content, body.metadata)
                copy.write_row((*head, *names, self._words(body), [HalfVector(row) for row in rows]))

    def _remove_bodies(self, keys: Sequence[Sequence[object]]) -> None:
        self._db.execute(
            """WITH gone AS (
                   DELETE FROM bodies b USING unnest(%s::text[], %s::int[]) AS doomed(id, revision)
                   WHERE b.id = doomed.id AND b.revision = doomed.revision RETURNING b.tableoid)
               INSERT INTO litter (place) SELECT DISTINCT tableoid::regclass::text FROM gone""",
            (array(key[0] for key in keys), array(key[1] for key in keys)),
        )

    def _revoke(self, page: Revocation) -> None:
        self._db.execute(
            f"""WITH hidden AS MATERIALIZED (
                    SELECT wanted.id, m.seq, m.scope, m.phase FROM unnest(%(ids)s::text[]) AS wanted(id)
                    LEFT JOIN LATERAL (SELECT seq, scope, phase FROM memories WHERE id = wanted.id OFFSET 0) m ON true),
                ledger AS (
                    INSERT INTO revoked
                    SELECT id, %(page)s, %(tenant)s::text, %(at)s, %(cause)s::text, %(receipt)s, %(strategy)s,
                           %(tombstone)s, seq, phase IS NOT NULL AND (phase = 'live' OR %(cause)s::text <> 'expiry')
                    FROM hidden ON CONFLICT DO NOTHING)
                INSERT INTO versions SELECT scope FROM hidden WHERE scope IS NOT NULL UNION SELECT %(tenant)s::text
                {_NEW_VERSION}""",
            {**msgspec.structs.asdict(page), "ids": array(page.memories), "page": int(page.id), "memories": None},
        )

    def _settle(self, ids: list[str], condition: str) -> None:
        rows = each("(SELECT ctid, * FROM revoked) r", "id", "ids", "r")
        self._db.execute(
            f"UPDATE revoked SET pending = false WHERE ctid = ANY(ARRAY("
            f"SELECT r.ctid FROM {rows} WHERE r.pending AND {condition}))",
            {"ids": array(ids)},
        )

    def _record(self, entries: list[Entry]) -> None:
        self._db.execute(_RECORD, (_json(entries),))
        given = {
            (id, entry.agent or entry.initiator, entry.action in ("export", "access"))
            for entry in entries
            if entry.action in DISCLOSURES
            for id in entry.memory_ids
        }
        if given:
            self._db.execute(
                "INSERT INTO recipients SELECT given->>0, given->>1, (given->>2)::boolean"
                " FROM jsonb_array_elements(%s) given ON CONFLICT DO NOTHING",
                (_json(given),),
            )

    def _touch(self, ids: set[str]) -> None:
        self._db.execute(f"INSERT INTO versions SELECT unnest(%s::text[]) {_NEW_VERSION}", (array(ids),))


_SHAPE = "action, reason, detail, agent, policy_ids, pii_categories"
# Only entries that were not there yet are added to the sums.
_RECORD = f"""
    WITH fresh AS (
        INSERT INTO audit SELECT * FROM json_populate_recordset(NULL::audit, %s) ON CONFLICT DO NOTHING
        RETURNING tenant, seq, at, {_SHAPE}),
    sums AS (
        SELECT tenant, at / {DAY} AS day, substr(sha256(convert_to(ROW({_SHAPE})::text, 'UTF8')), 1, 12) AS shape,
               {_SHAPE}, count(*) AS entries, min(seq) AS first_seq, max(seq) AS last_seq,
               array_agg(seq / 1024) AS blocks
        FROM fresh GROUP BY tenant, day, {_SHAPE}),
    blocks AS (INSERT INTO audit_blocks SELECT DISTINCT tenant, shape, unnest(blocks) FROM sums ON CONFLICT DO NOTHING)
    INSERT INTO audit_days AS d SELECT tenant, day, shape, {_SHAPE}, entries, first_seq, last_seq FROM sums
    ON CONFLICT (tenant, day, shape) DO UPDATE SET entries = d.entries + excluded.entries,
        first_seq = least(d.first_seq, excluded.first_seq), last_seq = greatest(d.last_seq, excluded.last_seq)"""
# `xmax` is 0 in a row that the upsert has inserted.
_VERSIONED = """
    WITH stored AS ({} RETURNING tenant, scope, seq, xmax <> 0 AS changed)
    INSERT INTO versions AS v SELECT mark, CASE WHEN bool_or(changed) THEN gen_random_uuid() END, max(seq)
    FROM stored, unnest(ARRAY[scope, tenant]) AS mark GROUP BY mark
    ON CONFLICT (id) DO UPDATE
    SET version = coalesce(excluded.version, v.version), last_seq = greatest(excluded.last_seq, v.last_seq)"""
_NEW_VERSION = "ON CONFLICT (id) DO UPDATE SET version = excluded.version"
_BODY_TYPES = "text text int4 int8 bool text text text text[] text text text bytea halfvec[]".split()  # noqa: SIM905


def _json(facts: object) -> str:
    return msgspec.json.encode(facts).decode()


@cache
def _upsert(kind: str, fields: tuple[str, ...]) -> str:
    key = "id" if kind in _BY_ID else "tenant, id"
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in fields[2:])
    return (
        f"INSERT INTO {kind} SELECT * FROM json_populate_recordset(NULL::{kind}, %s) "
        f"ON CONFLICT ({key}) DO UPDATE SET {changes}"
    )
