"""Connections to Postgres, its errors in our terms, and the few helpers that every query uses."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import msgspec
import psycopg
from psycopg import errors
from psycopg.rows import TupleRow

from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

Database = psycopg.Connection[TupleRow]
Parameters = Mapping[str, Any]
T = TypeVar("T")

SCHEMA = "unremember"

# Each query is written so that one index fits it. Tables grow a thousandfold between two ANALYZEs, so the planner
# must not keep a plan that only suited an empty one; and planning anew would cost more than most queries take.
_SESSION = f"""
    SELECT set_config('search_path', '{SCHEMA}, ' || current_setting('search_path'), false);
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_memoize = off;
    SET plan_cache_mode = force_generic_plan; SET jit = off; SET work_mem = '64MB';
    SET max_parallel_workers_per_gather = 0; SET client_min_messages = warning
"""
CONNECT: dict[str, Any] = {"autocommit": True, "prepare_threshold": 1, "connect_timeout": 3, "tcp_user_timeout": 10_000}


class Unstorable(Exception):
    """Postgres rejected a value. Roll back, and refuse the command that carried it."""


def connect(settings: Settings, name: str = "unremember") -> Database:
    with translated():
        return configure(psycopg.connect(settings.postgres, application_name=name, **CONNECT))


def configure(db: Database) -> Database:
    db.execute(_SESSION, prepare=False)
    return db


@contextmanager
def translated() -> Iterator[None]:
    """Turn the driver's errors into ours. Theirs may quote a value, so they are never chained or shown."""
    try:
        yield
    except (psycopg.DataError, errors.ProgramLimitExceeded) as error:
        raise Unstorable(type(error).__name__) from None
    except (errors.UndefinedTable, errors.InvalidSchemaName, errors.UndefinedObject):
        raise Unavailable("Postgres", "Postgres has no read model yet. The gate builds it; try again soon.") from None
    except (psycopg.OperationalError, psycopg.InterfaceError):
        raise Unavailable("Postgres") from None


def array(ids: Iterable[object]) -> str:
    """Ids, marks or numbers as an array literal, which is far quicker to send than a list. Never for users' text."""
    return "{" + ",".join(map(str, ids)) + "}"


def each(table: str, column: str, values: str, alias: str, *, type: str = "text") -> str:
    """A FROM item for the rows whose indexed `column` is one of `values`. OFFSET 0 keeps other indexes out of it."""
    return (
        f"unnest(%({values})s::{type}[]) AS {alias}_wanted(value) "
        f"CROSS JOIN LATERAL (SELECT * FROM {table} WHERE {column} = {alias}_wanted.value OFFSET 0) {alias}"
    )


def load(db: Database, kind: type[T], query: str, parameters: Parameters | None = None) -> list[T]:
    """The rows of a query as structs whose fields are named like its columns."""
    decode = decoder(kind)
    return [decode(text) for (text,) in db.execute(f"SELECT to_json(found)::text FROM ({query}) found", parameters)]


def column(db: Database, query: str, parameters: Parameters | None = None) -> list[Any]:
    return [row[0] for row in db.execute(query, parameters).fetchall()]


def value(db: Database, query: str, parameters: Parameters | None = None) -> Any:
    row = db.execute(query, parameters).fetchone()
    return None if row is None else row[0]


def decoder(kind: type[T]) -> Callable[[str], T]:
    return _decoder(kind).decode  # type: ignore[arg-type]


@cache
def _decoder(kind: type[Any]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind)
