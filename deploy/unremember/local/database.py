"""One Postgres server with pgvector, on loopback, behind a password."""

import hashlib
import shutil
import signal
from pathlib import Path

import psycopg

from unremember.local.files import write_private
from unremember.local.install import Installed
from unremember.local.processes import Program
from unremember.local.record import LOOPBACK, Record
from unremember.local.supervision import run_to_end
from unremember.local.unprivileged import Way

NAME = "unremember"  # Of the database and of its user.

INITDB_OPTIONS = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]

_SETTINGS = {
    # A recycled WAL file keeps its old bytes, erased text among them.
    "wal_recycle": "off",
    # Errors stay out of the log altogether: even a terse one can quote the value that caused it.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_parameter_max_length": "0",
    "log_parameter_max_length_on_error": "0",
    "log_checkpoints": "off",
    "jit": "off",
    "shared_buffers": "256MB",
    "max_locks_per_transaction": "256",
    "timezone": "UTC",
}


def dsn(record: Record, database: str = NAME) -> str:
    return f"postgresql://{NAME}:{record.passwords['postgres']}@{record.address('postgres')}/{database}"


def options(**more: object) -> list[str]:
    return [f"--{name}={value}" for name, value in (_SETTINGS | more).items()]


def prepare(home: Path, record: Record, installed: Installed, way: Way) -> Program:
    """Create the server's folder the first time."""
    data = home / "postgres"
    if not data.exists():
        fresh, password = data.with_suffix(".new"), home / "run/postgres.password"
        shutil.rmtree(fresh, ignore_errors=True)
        fresh.mkdir(mode=0o700)
        way.hand_over(fresh)
        write_private(password, record.passwords["postgres"].encode())
        login = [f"--username={NAME}", f"--pwfile={password}", "--auth=scram-sha-256"]
        initdb = [str(installed.postgres / "initdb"), f"--pgdata={fresh}", "--no-instructions"]
        run_to_end(home, "postgres", [*way.wrapper, *initdb, *login, *INITDB_OPTIONS])
        password.unlink()
        fresh.rename(data)
    way.hand_over(data)
    title = f"{NAME}-{hashlib.sha256(bytes(home)).hexdigest()[:16]}"
    # No Unix socket: its path could not be as long as a home's may be.
    where = options(
        listen_addresses=LOOPBACK, port=record.ports["postgres"], unix_socket_directories="", cluster_name=title
    )
    return Program(
        [*way.wrapper, str(installed.postgres / "postgres"), "-D", str(data), *where],
        {"LC_ALL": "C"},  # On macOS the server does not start without a valid locale.
        service=True,
        stop_signal=int(signal.SIGINT),  # SIGTERM would wait for every client to leave.
        child_title=f"postgres: {title}:",
        pid_file=str(data / "postmaster.pid"),
    )


def answers(record: Record) -> bool:
    try:
        psycopg.connect(dsn(record, "postgres"), connect_timeout=2).close()
    except psycopg.OperationalError:
        return False
    return True


def create_database(record: Record) -> None:
    """Create the database and its extension, unless they are there."""
    with psycopg.connect(dsn(record, "postgres"), autocommit=True) as server:
        if not server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [NAME]).fetchone():
            server.execute(f"CREATE DATABASE {NAME}")
    with psycopg.connect(dsn(record), autocommit=True) as database:
        database.execute("CREATE EXTENSION IF NOT EXISTS vector")
