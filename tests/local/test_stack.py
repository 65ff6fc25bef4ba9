"""A stack's life: starting, crashing, stopping and starting again. These tests have a stack of their own."""

import json
import os
import secrets
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import OffsetSpec

from tests.support.stack import started
from tests.support.waiting import eventually
from unremember.local import database
from unremember.local.files import make_home
from unremember.local.install import install
from unremember.local.processes import Identity
from unremember.local.record import Record
from unremember.local.stack import LocalStack
from unremember.local.supervision import Supervision
from unremember.local.unprivileged import CAPABILITY, choose_way
from unremember.log.connection import client_config
from unremember.log.provision import administering, check_topics
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.home import cache_folder
from unremember.model.keyring import Keyring


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    home = tmp_path_factory.mktemp("own") / "Zoë's data, kept"
    with started(LocalStack(home), services_only=True, env={"UNREMEMBER_PARTITIONS": "1"}) as stack:
        sql(stack, "CREATE TABLE kept (embedding vector(2))")
        yield stack


def sql(stack, query, *values):
    with psycopg.connect(stack.status().postgres, autocommit=True) as connection:
        cursor = connection.execute(query, values or None)
        return cursor.fetchone()[0] if cursor.description else None


def contents(stack):
    with administering(stack.settings()) as admin:
        (end,) = admin.list_offsets({TopicPartition("memory", 0): OffsetSpec.latest()}).values()
        return end.result().offset, sql(stack, "SELECT count(*) FROM kept")


def write_to_both(stack):
    producer = Producer(client_config(stack.settings("producer")))
    producer.produce("memory", b"kept")
    assert producer.flush(30) == 0
    sql(stack, "INSERT INTO kept VALUES ('[1,2]')")
    written = contents(stack)
    assert min(written) > 0
    return written


def test_up_again_changes_nothing_even_twice_at_once(own):
    before = own.status()

    with ThreadPoolExecutor(2) as pool:
        again = list(pool.map(lambda _: LocalStack(own.home).up(services_only=True), range(2)))

    assert before.running
    assert again == [before, before]


def test_a_stack_is_private_to_its_owner_and_this_machine(own):
    connection = own.home / "connection.json"
    token = Keyring.load(own.settings().keyring).root_token().text
    sockets = [each for pid in own.status().pids.values() for each in psutil.Process(pid).net_connections()]

    assert stat.S_IMODE(own.home.stat().st_mode) == 0o700
    assert stat.S_IMODE(connection.stat().st_mode) == 0o600
    assert json.loads(connection.read_text()) == {"url": own.status().url, "token": token}
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(own.status().postgres, password="wrong")


def test_a_home_that_has_other_uses_keeps_its_mode(tmp_path):
    (tmp_path / "notes.txt").touch()
    tmp_path.chmod(0o755)

    make_home(tmp_path)

    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o755
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir() if path.is_dir()} == {0o700}


def test_each_process_runs_under_its_own_principal_and_none_as_admin(stack):
    stack.wait_ready()
    admin = stack.settings().kafka_options["sasl.password"]

    for name in ("tagger", "gate", "janitor", "gateway"):
        variables = psutil.Process(stack.status().pids[name]).environ()
        assert json.loads(variables["UNREMEMBER_KAFKA_OPTIONS"])["sasl.username"] == name
        assert not any(admin in value for value in variables.values())


def test_the_database_log_never_quotes_a_value(own):
    marker = secrets.token_hex(8)

    with pytest.raises(psycopg.DataError, match="teal-heron-12"):
        sql(own, "SELECT %s::text::int", "teal-heron-12")
    sql(own, f"DO $$ BEGIN RAISE LOG '{marker}'; END $$")

    log = (own.home / "logs/postgres.log").read_text()
    assert marker in log
    assert "teal-heron-12" not in log


def test_a_killed_broker_and_database_come_back_with_their_data(own):
    written, before = write_to_both(own), own.status().pids
    # A busy backend does not notice that its server died, and would keep a new one from starting.
    busy = psycopg.connect(own.status().postgres, autocommit=True)
    busy.pgconn.send_query(b"DO $$ BEGIN LOOP END LOOP; END $$")
    eventually(lambda: sql(own, "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'DO%'"))
    backend = Identity.of(busy.info.backend_pid)

    try:
        for name in ("kafka", "postgres"):
            os.kill(before[name], signal.SIGKILL)
        eventually(lambda: all(own.status().pids.get(name) != before[name] for name in ("kafka", "postgres")))
        own.wait_ready()
        assert not backend.is_alive()
    finally:
        backend.send(signal.SIGKILL)
        busy.close()
    assert contents(own) == written


def test_up_after_a_killed_supervisor_replaces_its_orphans_on_the_same_ports(own):
    written, before = write_to_both(own), own.status()
    orphans = [Identity.of(pid) for pid in before.pids.values()]
    os.kill(before.pids["supervisor"], signal.SIGKILL)
    eventually(lambda: not own.status().running)

    after = own.up(services_only=True)

    assert not any(orphan.is_alive() for orphan in orphans)
    assert (after.running, after.url, after.kafka, after.postgres) == (True, before.url, before.kafka, before.postgres)
    assert contents(own) == written


def test_data_and_settings_survive_down_and_up_and_only_a_taken_port_changes(own):
    written, before = write_to_both(own), own.status()
    own.down()
    assert (own.status().running, own.status().pids) == (False, {})
    with pytest.raises(Unavailable, match="Kafka"):
        check_topics(own.settings())

    with socket.create_server(("127.0.0.1", int(before.kafka.rpartition(":")[2]))):
        after = own.up(services_only=True)

    assert after.kafka != before.kafka
    assert (after.url, after.postgres) == (before.url, before.postgres)
    assert contents(own) == written
    assert own.settings().partitions == 1


def test_two_stacks_run_side_by_side_and_share_nothing(own, stack):
    write_to_both(own)

    assert own.status().kafka != stack.status().kafka
    assert own.settings().keyring.read_text() != stack.settings().keyring.read_text()
    assert sql(stack, "SELECT to_regclass('kept')") is None


def test_the_callers_variables_cannot_point_a_stack_elsewhere(own, monkeypatch, tmp_path):
    before = own.settings("gate")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNREMEMBER_POSTGRES", "postgresql:///other")
    monkeypatch.setenv("UNREMEMBER_KAFKA_OPTIONS", '{"ssl.ca.location": "other"}')
    monkeypatch.setenv("UNREMEMBER_VAULT", "archive")

    own.up(services_only=True)
    assert own.settings("gate") == before.model_copy(update={"vault": str(tmp_path / "archive")})
    own.up(services_only=True, env={"UNREMEMBER_VAULT": ""})
    assert own.settings("gate") == before


def test_a_bad_setting_is_refused_and_the_stack_runs_on(own):
    before = own.status(), own.settings()

    with pytest.raises(Misconfigured, match="UNREMEMBER_SCRUB_EVERY"):
        own.up(services_only=True, env={"UNREMEMBER_SCRUB_EVERY": "hourly"})

    assert (own.status(), own.settings()) == before


def test_a_lost_keyring_is_never_replaced(tmp_path):
    Record.new().save(tmp_path)

    with pytest.raises(Misconfigured, match="keyring"):
        LocalStack(tmp_path).up(services_only=True)

    assert not (tmp_path / "keyring.json").exists()
    assert Supervision(tmp_path).pids() == {}


def test_postgres_runs_in_a_private_folder_without_user_namespaces(tmp_path):
    make_home(tmp_path)
    record, installed, supervision = Record.new(), install(cache_folder(), print), Supervision(tmp_path)
    record.choose_ports(running=[])
    way = choose_way(tmp_path, installed.postgres / "postgres", [CAPABILITY])

    supervision.launch()
    try:
        supervision.run({"postgres": database.prepare(tmp_path, record, installed, way)})
        supervision.wait_for(["postgres"], lambda: database.answers(record))
        database.create_database(record)
        assert psutil.Process(supervision.pids()["postgres"]).uids().effective != 0
    finally:
        supervision.end()
