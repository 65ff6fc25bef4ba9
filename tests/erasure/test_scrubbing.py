"""A scrub covers expired and aborted writes, runs beside other work, and says so where it falls short."""

import dataclasses
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from psycopg.conninfo import make_conninfo

from tests.erasure.support import ask, at_stage, desk_of, expire, killing_the_gate_at, producer_of, word
from tests.support.commands import run_json
from tests.support.files import flush, holders
from tests.support.gateways import running
from tests.support.waiting import eventually
from unremember.engine import borrowing, scrubbing
from unremember.events import topics
from unremember.log import tuning
from unremember.rules.locations import DECLARED
from unremember.store.database import connect

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]


def scrub(stack, role="janitor", **changes):
    with desk_of(stack, role, **changes) as desk:
        return scrubbing.scrub(desk)


def on_disk(stack, *words):
    flush(stack)
    return holders(stack.home, [each.encode() for each in words])


def files_of(memory, receipt):
    found = memory.receipt(receipt.id)
    return found.stage, {each.name.split()[0]: each for each in found.locations if each.name.endswith(" files")}


@pytest.fixture
def forgotten(memory):
    """A word that was stored, and the receipt for forgetting it."""
    planted = word()
    return planted, memory.forget(memory.remember(planted, subject="ana").id)


def test_expired_replaced_and_aborted_text_goes_while_reads_and_writes_go_on(stack, memory):
    expired, replaced, aborted = word(), word(), word()
    expire(memory, memory.remember(expired))
    for value in (replaced, "newer"):
        memory.state.put("plan", value)
    with producer_of(stack, memory) as producer, killing_the_gate_at(stack, "audit"):
        producer.remember(aborted, subject="ana")
    stack.wait_ready()
    eventually(lambda: ask(stack, "SELECT true FROM bodies WHERE content = %(text)s", text=aborted), 120)
    stack.wait_ready()
    memory.forget(subject="ana")
    assert len(on_disk(stack, expired, replaced, aborted)) == 3
    done, written = threading.Event(), []

    def work():
        while not done.is_set():
            written.append(memory.remember(f"Entry {len(written)}", subject="ben"))
            assert memory.get(written[-1].id) == written[-1]

    with ThreadPoolExecutor(3) as pool:
        working = pool.submit(work)
        try:
            outcomes = list(pool.map(scrub, [stack, stack]))  # They take turns.
        finally:
            done.set()
        working.result()

    assert on_disk(stack, expired, replaced, aborted) == {}
    assert not any(each.unverified for each in outcomes)
    assert len(written) > 1
    assert list(memory.list(subject="ben")) == written


def test_an_idle_system_rewrites_nothing_and_writes_nothing(stack, tenant, forgotten):
    def written():
        with desk_of(stack) as desk:
            tables = ask(stack, "SELECT array_agg(pg_relation_filenode(inhrelid) ORDER BY inhrelid) FROM pg_inherits")
            return [desk.offsets.ends(topic) for topic in topics.FIXED], tables

    assert scrub(stack).parts >= 1
    eventually(lambda: ask(stack, "SELECT bool_and(size = signed_size) FROM trees"))
    before = written()

    assert run_json(tenant.environment(), "scrub")["needed"] is False
    assert written() == before


def test_where_the_brokers_files_are_hidden_the_receipt_says_declared_until_a_scrub_sees_them(stack, memory, forgotten):
    planted, receipt = forgotten

    scrub(stack, kafka_files=None)

    stage, files = files_of(memory, receipt)
    assert (stage, files["kafka"].state, files["postgres"].state) == ("removed", "declared", "done")
    assert DECLARED in files["kafka"].note
    assert (files["kafka"].deadline - receipt.requested_at).days == 30
    eventually(lambda: on_disk(stack, planted) == {})  # It did the work all the same.
    scrub(stack)
    assert {each.state for each in files_of(memory, receipt)[1].values()} == {"done"}


def test_a_principal_that_may_not_change_topics_says_so_and_the_providers_deadline_ends_the_wait(
    stack, memory, forgotten
):
    with desk_of(stack, "janitor", provider_erasure_days=0) as desk:
        # It still sends as the janitor, and does all else as the gate.
        limited = desk.settings.model_copy(update={"kafka_options": stack.settings("gate").kafka_options})
        scrubbing.scrub(dataclasses.replace(desk, settings=limited))

    at_stage(memory, forgotten[1], "scrubbed", "complete")
    files = files_of(memory, forgotten[1])[1]
    assert files["kafka"].state == "declared"
    assert "declined" in files["kafka"].note


@contextmanager
def limited_role(stack):
    name, password = f"limited_{word()}", word()
    with closing(connect(stack.settings())) as db:
        db.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{password}' IN ROLE pg_read_all_data, pg_write_all_data")
        try:
            yield db, name, make_conninfo(stack.settings().postgres, user=name, password=password)
        finally:
            db.execute(f"DROP ROLE {name}")


def test_without_privileges_in_postgres_the_receipt_says_what_was_not_done(stack, memory, forgotten):
    with limited_role(stack) as (db, name, dsn):
        assert scrub(stack, postgres=dsn).declared_until is None
        stage, files = files_of(memory, forgotten[1])
        assert (stage, files["postgres"].state) == ("removed", "unresolved")
        assert "may not rewrite" in files["postgres"].note

        db.execute(f"GRANT pg_maintain TO {name}")
        assert scrub(stack, postgres=dsn).parts >= 1
        stage, files = files_of(memory, forgotten[1])
        assert (stage, files["postgres"].state) == ("removed", "declared")
        assert "WAL was not cleared" in files["postgres"].note


def test_a_replication_slot_that_keeps_the_wal_is_named(stack, memory):
    with closing(connect(stack.settings())) as db:
        db.execute("SELECT pg_create_physical_replication_slot('standby', true, true)")  # It ends with the connection.
        planted = word()
        receipt = memory.forget(memory.remember(planted).id)
        scrub(stack)
        assert any("pg_wal" in path for path in on_disk(stack, planted)[planted.encode()])

    stage, files = files_of(memory, receipt)
    assert (stage, files["postgres"].state) == ("removed", "declared")
    assert "replication slot" in files["postgres"].note


def test_a_scrub_waits_for_a_snapshot_that_still_sees_the_text(stack, memory):
    planted = word()
    fact = memory.remember(planted)
    waiting = (
        "SELECT true FROM pg_stat_activity WHERE query LIKE '%%backend_xmin AS oldest%%' AND pid <> pg_backend_pid()"
    )
    with ThreadPoolExecutor(1) as pool, closing(connect(stack.settings())) as db:
        db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        db.execute("SELECT 1")
        memory.forget(fact.id)
        scrubbed = pool.submit(scrub, stack)
        eventually(lambda: ask(stack, waiting), 120)
        db.execute("COMMIT")
        assert scrubbed.result().unverified == []

    assert on_disk(stack, planted) == {}


def test_the_janitor_puts_back_the_settings_of_a_scrub_that_was_killed(stack, tenant, forgotten, tmp_path):
    settings, place = stack.settings(), ("records", borrowing.COMPACT)

    def ratio():
        return tuning.overrides(settings, [place[0]], [place[1]])[place]

    tuning.override(settings, {place: "0.4"})
    try:
        eventually(lambda: ratio() == "0.4")
        line = [sys.executable, "-m", "unremember.cli", "scrub"]
        with running(line, tenant.environment(), tmp_path / "log") as process:
            eventually(lambda: ratio() != "0.4", 120)
            process.kill()
            assert process.wait() == -signal.SIGKILL
        eventually(lambda: ratio() == "0.4")
        eventually(lambda: not any(tuning.overrides(settings, ["memory", "records"], [borrowing.ROLL]).values()))
    finally:
        tuning.override(settings, {place: None})
