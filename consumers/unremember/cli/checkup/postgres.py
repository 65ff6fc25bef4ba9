"""Checks of Postgres: the connection, the role's privileges, where erased text could stay, and overdue work."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TypeVar

from unremember.cli.checkup.findings import Finding, fail, ok, restart, warn
from unremember.model import clock
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings
from unremember.store import inspection, vitals
from unremember.store.database import Database, connect, translated

T = TypeVar("T")

_OLDEST = 16  # The first release with STORAGE in CREATE TABLE.
_LATE = 300
_RECONNECT = 8  # Seconds in which a janitor that is starting, or has lost its connection, makes one.
_DECLARED = 'Until then, receipts say "declared by the provider, not verified".'


def ask(settings: Settings, question: Callable[[Database], T]) -> T:
    with closing(connect(settings, "unremember-doctor")) as db, translated():
        return question(db)


def connection(settings: Settings) -> Iterator[Finding]:
    try:
        server = ask(settings, inspection.server)
    except Unavailable:
        mend = "Start it (`unremember up`), or try UNREMEMBER_POSTGRES with `psql`, which says why."
        yield fail("Postgres does not answer, or does not accept this login.", mend)
        return
    if server.version < _OLDEST:
        yield fail(f"PostgreSQL {server.version} is too old.", f"Use {_OLDEST} or later.")
    else:
        yield ok(f"PostgreSQL {server.version}, database {server.database}, as {server.role}.")
    if server.exposed:
        yield warn("Memories go to Postgres unencrypted.", "Set sslmode=verify-full, or keep it on one host.")


def privileges(settings: Settings) -> Iterator[Finding]:
    server = ask(settings, inspection.server)
    role, findings = server.role, []
    if not server.has_vector:
        findings.append(fail("pgvector 0.7 or later is not in this database.", "Run `CREATE EXTENSION vector`."))
    if not server.may_create:
        mend = f"Run `GRANT CREATE ON DATABASE {server.database} TO {role}`."
        findings.append(fail(f"{role} may not create the read model.", mend))
    if server.owns_tables is False:
        mend = "Give every process the same role. Drop the schema `unremember` as its owner; the gate builds it again."
        findings.append(fail(f"{role} does not own the tables, so it cannot scrub or rebuild them.", mend))
    if not server.may_clear_wal:
        grants = f"GRANT pg_checkpoint TO {role}; GRANT EXECUTE ON FUNCTION pg_switch_wal, pg_ls_waldir TO {role}"
        findings.append(warn(f"{role} may not clear the WAL.", f"Run `{grants}`, if you can. {_DECLARED}"))
    yield from findings or [ok(f"{role} can build and scrub the read model, and clear the WAL.")]


def traces(settings: Settings) -> Iterator[Finding]:
    """Places where the server keeps text after it has been erased."""
    server = ask(settings, inspection.server)
    actual, findings = server.settings, []
    for name, wanted in {"wal_recycle": "off", "archive_mode": "off", "wal_keep_size": "0"}.items():
        if actual.get(name, wanted) != wanted:
            found = f"{name} is {actual[name]}, so old WAL can hold erased text."
            findings.append(
                warn(found, f"Set it to {wanted}: Kafka is the truth, so the WAL is no backup. {_DECLARED}")
            )
    if server.slots:
        findings.append(warn("A replication slot keeps old WAL.", f"Drop it if nothing needs it. {_DECLARED}"))
    slow = any(actual.get(f"log_min_duration_{kind}", "-1") != "-1" for kind in ("statement", "sample"))
    logs_calls = slow or actual.get("log_statement") in ("mod", "all")
    if logs_calls and actual.get("log_parameter_max_length") != "0":
        found = "The server logs statements with their values, where no erasure reaches."
        findings.append(fail(found, "Set log_parameter_max_length to 0, and delete the old logs."))
    if actual.get("log_min_messages") not in ("log", "fatal", "panic"):
        found = "The server logs errors, and an error can quote a memory's text."
        findings.append(warn(found, "Set log_min_messages to log, or keep the server's log for a short time only."))
    yield from findings or [ok("The server keeps no old WAL, and logs no values.")]


def janitor(settings: Settings) -> Iterator[Finding]:
    deadline = time.monotonic() + _RECONNECT
    while not (connected := ask(settings, inspection.janitor_connected)) and time.monotonic() < deadline:
        time.sleep(0.2)
    yield ok("It is connected.") if connected else fail("None is connected, so nothing is purged.", restart("janitor"))


def overdue(settings: Settings) -> Iterator[Finding]:
    read = ask(settings, lambda db: vitals.read(db, settings.partitions, clock.now()))
    single, waits = {name: values.get("", 0) for name, values in read.items()}, read["deletion_wait_seconds"]
    findings = []
    if behind := single["partitions_behind"]:
        found = f"Postgres is behind Kafka in {behind:.0f} partitions, whose tenants are not served."
        findings.append(fail(found, f"Wait, if a rebuild is running. Otherwise: {restart('gate')}"))
    if single["oldest_overdue_seconds"] > _LATE:
        found = f"{single['overdue_memories']:,.0f} expired memories are hidden, but not purged."
        findings.append(fail(found, restart("janitor")))
    if waits["hidden"] > _LATE:
        findings.append(fail("Purges have not been mirrored to the vault.", f"Check the vault. {restart('janitor')}"))
    if waits["removed"] > 2 * settings.scrub_every + _LATE:
        findings.append(fail("Removed text has missed two scrubs.", "Run `unremember scrub`, which says why."))
    if late := single["deletions_past_due"]:
        mend = "See `unremember receipt` for what each is waiting for."
        findings.append(warn(f"{late:,.0f} receipts are past their due date, and not scrubbed.", mend))
    if late := single["holds_past_review"]:
        findings.append(warn(f"{late:,.0f} holds are past their review date.", "Have an officer review them."))
    yield from findings or [ok("No purge, scrub or review is late.")]
