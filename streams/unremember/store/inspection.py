"""Questions that `doctor` asks of Postgres."""

import time

from msgspec import Struct

from unremember.store.database import SCHEMA, Database, load, value


class Server(Struct):
    role: str
    database: str
    version: int
    superuser: bool
    has_vector: bool
    may_create: bool
    owns_tables: bool | None  # None before the gate has made them.
    may_clear_wal: bool
    exposed: bool  # The connection leaves the machine without TLS.
    settings: dict[str, str]
    slots: int


_SERVER = f"""SELECT quote_ident(current_user) AS role, quote_ident(current_database()) AS database,
    current_setting('server_version_num')::int / 10000 AS version,
    current_setting('is_superuser')::boolean AS superuser,
    EXISTS (SELECT FROM pg_type WHERE typname = 'halfvec') AS has_vector,
    has_database_privilege(current_database(), 'CREATE') AS may_create,
    (SELECT pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE nspname = '{SCHEMA}') AS owns_tables,
    coalesce((SELECT pg_has_role(oid, 'USAGE') FROM pg_roles WHERE rolname = 'pg_checkpoint'), false)
        AND has_function_privilege('pg_switch_wal()', 'EXECUTE')
        AND has_function_privilege('pg_ls_waldir()', 'EXECUTE') AS may_clear_wal,
    coalesce(NOT (inet_server_addr() << '127.0.0.0/8' OR inet_server_addr() = '::1'), false)
        AND NOT (SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()) AS exposed,
    (SELECT json_object_agg(name, setting) FROM pg_settings WHERE name ~ '^(log_|wal_|archive_mode)') AS settings,
    (SELECT count(*) FROM pg_replication_slots) AS slots"""


def server(db: Database) -> Server:
    return load(db, Server, _SERVER)[0]


def clock_offset(db: Database) -> float:
    """Seconds by which the server's clock is certainly ahead of this one."""
    before = time.time()
    stamp: float = value(db, "SELECT extract(epoch FROM clock_timestamp())::float")
    return stamp - min(max(stamp, before), time.time())


def latest_decision(db: Database) -> int:
    """The time of the last step of any gate, by that gate's clock."""
    latest: int = value(db, "SELECT coalesce(max(time), 0) FROM progress")
    return latest


def janitor_connected(db: Database) -> bool:
    query = """SELECT true FROM pg_stat_activity
               WHERE application_name = 'unremember-ticks' AND datname = current_database() LIMIT 1"""
    return bool(value(db, query))
