"""Each role's Kafka principal can do its job and nothing more."""

import secrets

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType

from tests.support.waiting import eventually
from unremember.events.topics import FIXED, GATE_GROUP, PROJECTED, shared
from unremember.log.access import RIGHTS, grant
from unremember.log.connection import READER_GROUP, client_config
from unremember.log.provision import check_topics, create_topics
from unremember.model.errors import Misconfigured

TOPICS = {topic.name for topic in FIXED} | {"shared.acme"}
GATES = {topic.name for topic in PROJECTED} | {"shared.acme"}
PREFIX = f"access-{secrets.token_hex(4)}-"


@pytest.fixture(scope="module")
def as_role(stack):
    """Settings for topics of this module's own, so that what it writes disturbs no other test."""

    def settings(role):
        return stack.settings(role).model_copy(update={"topic_prefix": PREFIX, "partitions": 1})

    create_topics(settings("admin"))
    grant(settings("admin"))
    create_topics(settings("gate"), [shared("acme")])
    assert written(settings("admin")) == TOPICS
    yield settings
    admin = AdminClient(client_config(settings("admin")))
    for deletion in admin.delete_topics([PREFIX + name for name in TOPICS]).values():
        deletion.result()


def is_allowed(answers):
    try:
        for answer in answers.values():
            answer.result()
    except KafkaException as error:
        if not error.args[0].name().endswith("AUTHORIZATION_FAILED"):
            raise
        return False
    return True


def written(settings):
    outcomes = {}
    producer = Producer(client_config(settings))
    for name in TOPICS:
        producer.produce(
            PREFIX + name, b"v", b"k", partition=0, on_delivery=lambda error, _, n=name: outcomes.update({n: error})
        )
    assert producer.flush(30) == 0
    assert {error.code() for error in outcomes.values() if error} <= {KafkaError.TOPIC_AUTHORIZATION_FAILED}
    return {name for name, error in outcomes.items() if error is None}


def visible(settings):
    """Kafka tells a principal nothing of the other topics, so that a client does not even find where they are."""
    listed = AdminClient(client_config(settings)).list_topics(timeout=30).topics
    return {name for name in TOPICS if PREFIX + name in listed}


def is_readable(settings, name):
    options = {"group.id": PREFIX + READER_GROUP, "enable.auto.commit": False, "fetch.wait.max.ms": 10}
    consumer = Consumer(client_config(settings, **options))
    try:
        consumer.assign([TopicPartition(PREFIX + name, 0, 0)])
        error = eventually(lambda: [message] if (message := consumer.poll(0.1)) is not None else [])[0].error()
    finally:
        consumer.close()
    assert error is None or error.name().endswith("AUTHORIZATION_FAILED")
    return error is None


@pytest.mark.parametrize(
    ("role", "topics"),
    [
        ("tagger", {"commands"}),
        ("gate", GATES),
        ("gateway", {"memory", "commands"}),
        ("janitor", {"memory", "commands"}),
        ("producer", {"memory"}),
    ],
)
def test_a_role_writes_only_its_topics_and_only_the_gate_writes_audit(as_role, role, topics):
    assert written(as_role(role)) == topics


@pytest.mark.parametrize(
    ("role", "topics"),
    [
        ("tagger", {"memory", "governance"}),
        ("gate", GATES | {"commands"}),
        ("gateway", {"governance", "audit", "shared.acme"}),
        ("janitor", GATES),
        ("producer", set()),
    ],
)
def test_a_role_reads_only_its_topics(as_role, role, topics):
    assert {name for name in visible(as_role(role)) if is_readable(as_role(role), name)} == topics


@pytest.mark.parametrize("role", RIGHTS)
def test_each_reader_trims_only_its_input_and_nobody_touches_audit(as_role, role):
    admin = AdminClient(client_config(as_role(role)))
    entry = ConfigEntry("segment.ms", "86400000", incremental_operation=AlterConfigOpType.SET)

    def change(name):
        return admin.incremental_alter_configs([ConfigResource("topic", PREFIX + name, incremental_configs=[entry])])

    # Kafka trims no compacted topic for anybody.
    trimmable = {"memory", "commands", "audit"} & visible(as_role(role))
    trimmed = {name for name in trimmable if is_allowed(admin.delete_records([TopicPartition(PREFIX + name, 0, 0)]))}
    changed = {name for name in TOPICS if is_allowed(change(name))}

    assert trimmed == {"tagger": {"memory"}, "gate": {"commands"}}.get(role, set())
    assert changed == ({"memory", "commands", "records", "shared.acme"} if role == "janitor" else set())
    assert not is_allowed(admin.delete_topics([PREFIX + "audit"]))


def test_the_janitor_sees_the_brokers_settings(as_role):
    janitor, gateway = (AdminClient(client_config(as_role(role))) for role in ("janitor", "gateway"))
    node = [ConfigResource(ResourceType.BROKER, "1")]

    assert is_allowed(janitor.describe_configs(node))
    assert not is_allowed(gateway.describe_configs(node))


def test_only_the_gate_can_use_or_fence_the_gates_transactional_id(as_role):
    gate, janitor = (
        Producer(client_config(as_role(role), **{"transactional.id": f"{PREFIX}{GATE_GROUP}-0"}))
        for role in ("gate", "janitor")
    )
    gate.init_transactions(30)
    gate.begin_transaction()
    gate.produce(PREFIX + "audit", b"v")

    with pytest.raises(KafkaException, match="TRANSACTIONAL_ID_AUTHORIZATION_FAILED"):
        janitor.init_transactions(30)
    gate.commit_transaction(30)


def test_only_the_gate_creates_topics_and_no_role_grants_rights(as_role):
    with pytest.raises(Misconfigured, match="declined"):
        create_topics(as_role("gateway"), [shared("other")])
    for role in RIGHTS:
        with pytest.raises(Misconfigured, match="declined"):
            grant(as_role(role))


@pytest.mark.parametrize("role", RIGHTS)
def test_each_role_can_check_the_topics_that_it_uses(as_role, role):
    check_topics(as_role(role))

    with pytest.raises(Misconfigured, match="has 1 partitions and must have 2"):
        check_topics(as_role(role).model_copy(update={"partitions": 2}))
    with pytest.raises(Misconfigured, match="none of the topics"):
        check_topics(as_role(role).model_copy(update={"topic_prefix": "not-granted-"}))
