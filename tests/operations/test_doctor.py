"""`doctor` finds each fault that is planted, and its mend works."""

import json
import secrets
import shutil

import psycopg
import pytest

from tests.support.commands import run
from tests.support.gateways import free_port, paused
from tests.support.waiting import eventually
from unremember.cli.checkup import kafka, machine, postgres
from unremember.events import topics
from unremember.log import access, provision, tuning
from unremember.model import clock
from unremember.model.keyring import Keyring


def doctor(environment):
    done = run(environment, "doctor", "--json")
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    assert all(each["mend"] for each in report["checks"] if each["status"] != "ok")
    return report["checks"], done.stdout


def having(status, checks):
    return {each["check"]: f"{each['found']} {each['mend']}" for each in checks if each["status"] == status}


def said(check, settings):
    return "\n".join(f"{each.status}: {each.found} {each.mend}" for each in check(settings))


@pytest.fixture
def scratch(stack):
    """Settings for a database of its own, and a role that may do nothing in it."""
    name, settings = f"doctor_{secrets.token_hex(4)}", stack.settings()
    with psycopg.connect(settings.postgres, autocommit=True) as server:
        server.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{name}'")
        server.execute(f"CREATE DATABASE {name}")
        dsn = psycopg.conninfo.make_conninfo(settings.postgres, dbname=name, user=name, password=name)
        with psycopg.connect(settings.postgres, dbname=name, autocommit=True) as admin:
            yield settings.model_copy(update={"postgres": dsn}), admin
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
        server.execute(f"DROP ROLE {name}")


def test_a_sound_stack_has_no_fault_and_no_password_is_shown(stack):
    checks, text = doctor({"UNREMEMBER_HOME": str(stack.home)})

    assert having("fail", checks) == having("unchecked", checks) == {}
    assert {"topics", "keys", "disk", "clocks", "lag", "privileges"} <= having("ok", checks).keys()
    assert stack.settings().kafka_options["sasl.password"] not in text
    assert psycopg.conninfo.conninfo_to_dict(stack.settings().postgres)["password"] not in text


def test_several_faults_are_all_reported_and_what_depends_on_one_is_not_passed(stack, tmp_path):
    Keyring.generate().save(tmp_path / "keyring.json")
    faults = {
        "UNREMEMBER_KEYRING": str(tmp_path / "keyring.json"),
        "UNREMEMBER_POSTGRES": f"{stack.settings().postgres}?no_such_option=1",
        "UNREMEMBER_MIN_FREE_MB": str(2**40),
        "UNREMEMBER_VAULT": str(tmp_path / "absent"),
        "UNREMEMBER_PORT": str(free_port()),
    }

    checks, _ = doctor(stack.environment() | faults)

    failed = having("fail", checks)
    assert failed.keys() == {"postgres", "keys", "disk", "vault", "gateway"}
    assert "Point UNREMEMBER_KEYRING at the right file" in failed["keys"]
    assert {"privileges", "clocks", "overdue"} <= having("unchecked", checks).keys()


def test_a_keyring_that_others_can_read_is_a_fault(stack, tmp_path):
    copy = shutil.copy(stack.settings().keyring, tmp_path / "keyring.json")
    copy.chmod(0o644)

    assert "chmod 600" in said(machine.keys, stack.settings().model_copy(update={"keyring": copy}))


def test_the_grants_that_it_gives_mend_the_privileges(scratch):
    settings, admin = scratch
    findings = list(postgres.privileges(settings))
    assert [each.status for each in findings] == ["fail", "fail", "warn"]

    for each in findings:
        admin.execute(each.mend.split("`")[1])

    assert [each.status for each in postgres.privileges(settings)] == ["ok"]


def test_a_server_that_logs_values_is_a_fault(scratch):
    settings, admin = scratch
    for setting in ("log_min_duration_statement = 60000", "log_parameter_max_length = -1"):
        admin.execute(f"ALTER DATABASE {admin.info.dbname} SET {setting}")

    assert "fail: The server logs statements with their values" in said(postgres.traces, settings)


def test_a_gate_whose_clock_is_ahead_is_noticed(scratch):
    settings, admin = scratch
    admin.execute(f"CREATE TABLE progress AS SELECT {clock.now() + clock.DAY} AS time")
    admin.execute("GRANT SELECT ON progress TO PUBLIC")

    assert "warn: A gate's clock is 86," in said(machine.clocks, settings)


@pytest.fixture
def lone_topic(stack):
    """Settings with a prefix under which only `audit` exists."""
    settings = stack.settings().model_copy(update={"topic_prefix": f"d{secrets.token_hex(4)}.", "partitions": 1})
    provision.create_topics(settings, [topics.AUDIT])
    yield settings
    name, kind, pattern = f"{settings.topic_prefix}audit", access.ResourceType.TOPIC, access.ResourcePatternType.ANY
    rules = access.AclBindingFilter(kind, name, pattern, None, None, access.Op.ANY, access.AclPermissionType.ANY)
    with provision.administering(settings) as admin:
        for answer in (*admin.delete_acls([rules]).values(), *admin.delete_topics([name]).values()):
            answer.result()


def test_a_topic_that_would_lose_records_and_wrong_acls_are_named(lone_topic):
    settings = lone_topic
    tuning.override(settings, {("audit", "retention.ms"): "1000"})
    trim = access.Right(access.ResourceType.TOPIC, "audit", access.Op.DELETE)
    access.grant(settings, {"intern": {trim}})

    eventually(lambda: "--add-config retention.ms=-1" in said(kafka.topics, settings))
    assert "memory does not exist. Run `unremember init`" in said(kafka.topics, settings)
    assert "fail: User:gate lacks rights" in said(kafka.acls, settings)
    assert "warn: User:intern can trim" in said(kafka.acls, settings)


@pytest.mark.long
def test_a_stuck_tagger_and_a_stopped_janitor_are_faults(stack):
    stack.stop("janitor")
    try:
        with paused(stack, "tagger"):
            failed = having("fail", doctor({"UNREMEMBER_HOME": str(stack.home)})[0])
    finally:
        stack.start("janitor")

    assert "worker --only tagger" in failed["lag"]
    assert "worker --only janitor" in failed["janitor"]
