"""Topics are created safe, and refused once they are not."""

import secrets

import pytest
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewPartitions

from tests.support.waiting import eventually
from unremember.events.topics import FIXED, shared
from unremember.log.connection import client_config
from unremember.log.provision import check_topics, create_topics
from unremember.model.errors import Misconfigured


@pytest.fixture(scope="module")
def admin(stack):
    return AdminClient(client_config(stack.settings()))


@pytest.fixture
def settings(stack, admin):
    prefix = f"provision-{secrets.token_hex(4)}-"
    settings = stack.settings().model_copy(update={"topic_prefix": prefix, "partitions": 2})
    create_topics(settings, [*FIXED, shared("acme")])
    yield settings
    ours = [name for name in admin.list_topics().topics if name.startswith(prefix)]
    for deletion in admin.delete_topics(ours).values():
        deletion.result()


def complaint(settings):
    try:
        check_topics(settings)
    except Misconfigured as error:
        return str(error)
    return ""


def test_creating_twice_leaves_topics_that_pass_the_check(settings, admin):
    create_topics(settings)

    topics = admin.list_topics().topics
    assert complaint(settings) == ""
    assert len(topics[settings.topic_prefix + "audit"].partitions) == 2
    assert len(topics[settings.topic_prefix + "shared.acme"].partitions) == 1


def test_each_setting_that_loses_data_is_named_with_its_topic_and_its_mend(settings, admin):
    faults = [
        ("memory", "retention.ms", "604800000", "-1"),
        ("audit", "retention.bytes", "1000000", "-1"),
        ("commands", "cleanup.policy", "compact", "delete"),
        ("records", "cleanup.policy", "compact,delete", "compact"),
        ("shared.acme", "cleanup.policy", "delete", "compact"),
        ("governance", "unclean.leader.election.enable", "true", "false"),
        ("revocations", "flush.messages", "1000", "1"),
    ]
    for topic, key, wrong, right in faults:
        name = settings.topic_prefix + topic
        entry = ConfigEntry(key, wrong, incremental_operation=AlterConfigOpType.SET)
        (change,) = admin.incremental_alter_configs(
            [ConfigResource("topic", name, incremental_configs=[entry])]
        ).values()
        change.result()

        eventually(lambda found=f"{name} has {key}={wrong}.": found in complaint(settings))
        assert f"--topic {name} --add-config {key}={right}" in complaint(settings)


def test_added_partitions_and_a_missing_topic_are_refused(settings, admin):
    commands, purges = (settings.topic_prefix + name for name in ("commands", "purges"))

    admin.create_partitions([NewPartitions(commands, 3)])[commands].result()
    admin.delete_topics([purges])[purges].result()

    eventually(lambda: f"{purges} does not exist. Run `unremember init`" in complaint(settings))
    assert f"{commands} has 3 partitions and must have 2" in complaint(settings)


def test_a_wrong_password_is_told_from_an_outage_and_prints_nothing(stack, capfd):
    options = stack.settings().kafka_options | {"sasl.password": "teal-heron-12"}

    message = complaint(stack.settings().model_copy(update={"kafka_options": options}))

    assert "Cannot log in to Kafka" in message
    assert "teal-heron-12" not in message
    assert capfd.readouterr().err == ""


def test_a_misspelt_kafka_option_is_named(stack):
    assert "sasl.pasword" in complaint(stack.settings().model_copy(update={"kafka_options": {"sasl.pasword": "x"}}))
