"""What a search reads: which rows pass the gates, until when that holds, and those rows' words and vectors."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unremember.model.clock import FOREVER
from unremember.store.database import Database, array, each
from unremember.store.gates import BODY, Sight

Keys = NDArray[np.int64]

# A key names one revision of one memory, and rises with the order of arrival.
_KEY = "((m.seq << 20) | (m.revision & 1048575))"
_BY_KEY = f"""unnest(%(keys)s::bigint[]) AS wanted(key) CROSS JOIN LATERAL (
    SELECT * FROM memories WHERE tenant = %(tenant)s AND seq = wanted.key >> 20 OFFSET 0) m {BODY}"""
_TURNS = ("expires_at", "valid_from", "valid_to", "superseded_at", "stale_at")
_NEXT_TURN = f"least({', '.join(f'CASE WHEN m.{name} > %(now)s THEN m.{name} END' for name in _TURNS)})"


class Gated(NamedTuple):
    keys: Keys  # Sorted.
    until: int  # When the passing of time alone could change them.


class Version(NamedTuple):
    instance: str  # Differs after a rebuild, when a key may name other vectors.
    changes: str  # Differs after any change to what a read may see, other than a new memory.
    last_seq: int


def version(db: Database, sight: Sight, partition: int) -> Version:
    ids = [*(sight.scopes or [sight.tenant]), f"{sight.tenant}/holds", f"gate/{partition}"]
    query = """SELECT (SELECT instance::text FROM identity), string_agg(version::text, '' ORDER BY id),
                      coalesce(max(last_seq), -1)
               FROM versions WHERE id = ANY(%(ids)s::text[])"""
    return Version._make(db.execute(query, {"ids": array(ids)}).fetchall()[0])


def up_to(keys: Keys, version: Version) -> Keys:
    """Those of these keys that a snapshot of that version has."""
    return keys[: np.searchsorted(keys, (version.last_seq + 1) << 20)]


def gated(db: Database, sight: Sight, after: int = -1) -> Gated:
    """Among the memories whose number is above `after`."""
    condition, parameters = sight.gate()
    column, places = ("tenant", [sight.tenant]) if sight.scopes is None else ("scope", sight.scopes)
    query = f"""SELECT string_agg(int8send({_KEY}), '') FILTER (WHERE {condition}), min({_NEXT_TURN})
                FROM {each("memories", f"seq > %(after)s AND {column}", "places", "m")}
                {BODY if sight.reads_bodies else ""}"""
    keys, until = db.execute(query, parameters | {"after": after, "places": array(places)}, binary=True).fetchall()[0]
    return Gated(np.sort(np.frombuffer(keys or b"", ">i8").astype(np.int64)), until or FOREVER)


def rows(db: Database, tenant: str, keys: Keys, *, vectors: bool) -> list[tuple[Any, ...]]:
    """Key, id, thread, time, whether the time was stated, words, and vectors as little-endian float16."""
    packed = "(SELECT string_agg(substr(halfvec_send(v), 5), '') FROM unnest(b.vectors) v)" if vectors else "''::bytea"
    query = f"SELECT wanted.key, b.id, b.thread, m.valid_from, m.dated, b.words, {packed} FROM {_BY_KEY}"
    found = db.execute(query, {"tenant": tenant, "keys": array(keys.tolist())}, binary=True).fetchall()
    return [(*row[:6], np.frombuffer(row[6], np.uint16).byteswap().tobytes()) for row in found]


def similarities(db: Database, tenant: str, keys: Keys, vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row's best dot product with `vector`, in the keys' ascending order, by an exact scan in pgvector."""
    best = "(SELECT -min(v <#> (SELECT %(vector)s::text::halfvec)) FROM unnest(b.vectors) v)"
    query = f"SELECT string_agg(float4send({best}::real), '' ORDER BY wanted.key) FROM {_BY_KEY}"
    parameters = {"tenant": tenant, "keys": array(keys.tolist()), "vector": str(vector.tolist())}
    return np.frombuffer(db.execute(query, parameters, binary=True).fetchall()[0][0] or b"", ">f4").astype(np.float32)
