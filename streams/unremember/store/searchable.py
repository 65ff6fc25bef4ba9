"""What a search reads: which rows pass the gates, until when that holds, and those rows' words and vectors."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unremember.model.clock import FOREVER
from unremember.store.database import Database, array, value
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


def version(db: Database, sight: Sight) -> str:
    """Differs after any change to what this read may see, and after a rebuild."""
    ids = [*(sight.scopes or [sight.tenant]), f"{sight.tenant}/holds"]
    query = """SELECT concat((SELECT instance FROM identity),
                             (SELECT array_agg(version ORDER BY id) FROM versions WHERE id = ANY(%(ids)s::text[])))"""
    return str(value(db, query, {"ids": array(ids)}))


def gated(db: Database, sight: Sight) -> Gated:
    condition, parameters = sight.gate()
    query = f"""SELECT string_agg(int8send({_KEY}), '') FILTER (WHERE {condition}), min({_NEXT_TURN})
                FROM {sight.rows} {BODY if sight.reads_bodies else ""}"""
    keys, until = db.execute(query, parameters, binary=True).fetchall()[0]
    return Gated(np.sort(np.frombuffer(keys or b"", ">i8").astype(np.int64)), until or FOREVER)


def rows(db: Database, tenant: str, keys: Keys, *, vectors: bool) -> list[tuple[Any, ...]]:
    """Key, id, thread, time, whether the time was stated, words, and vectors as little-endian float16."""
    packed = "(SELECT string_agg(substr(halfvec_send(v), 5), '') FROM unnest(b.vectors) v)" if vectors else "''::bytea"
    query = f"SELECT wanted.key, b.id, b.thread, m.valid_from, m.dated, b.words, {packed} FROM {_BY_KEY}"
    found = db.execute(query, {"tenant": tenant, "keys": array(keys.tolist())}, binary=True).fetchall()
    return [(*row[:6], np.frombuffer(row[6], np.uint16).byteswap().tobytes()) for row in found]


def similarities(db: Database, tenant: str, keys: Keys, vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row's best dot product with `vector`, in the order of `keys`, by an exact scan in pgvector."""
    best = "(SELECT -min(v <#> (SELECT %(vector)s::text::halfvec)) FROM unnest(b.vectors) v)"
    query = f"SELECT string_agg(float4send({best}::real), '' ORDER BY wanted.key) FROM {_BY_KEY}"
    parameters = {"tenant": tenant, "keys": array(keys.tolist()), "vector": str(vector.tolist())}
    return np.frombuffer(db.execute(query, parameters, binary=True).fetchall()[0][0] or b"", ">f4").astype(np.float32)
