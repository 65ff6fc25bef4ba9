"""Creates the topics, and refuses those whose settings would lose data."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ConfigResource, ResourceType, TopicMetadata
from confluent_kafka.cimpl import NewTopic

from unremember.events.topics import FIXED, SHARED_PREFIX, Cleanup, Topic, shared
from unremember.log.connection import client_config, topic_name
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.settings import Settings

MAX_MESSAGE_BYTES = 8 * 1024 * 1024
TIMEOUT = 15.0

_LOGIN_FAILED = {KafkaError._AUTHENTICATION, KafkaError._SSL}
_DECLINED = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.SECURITY_DISABLED,
    KafkaError.POLICY_VIOLATION,
    KafkaError.INVALID_CONFIG,
    KafkaError.INVALID_REPLICATION_FACTOR,
    KafkaError.TOPIC_EXCEPTION,
}


@contextmanager
def administering(settings: Settings, timeout: float = 5.0) -> Iterator[AdminClient]:
    """An admin client that has logged in within `timeout`. Kafka's errors leave as Misconfigured or Unavailable."""
    reported: list[KafkaError] = []
    try:
        admin = AdminClient(client_config(settings, error_cb=reported.append))
    except KafkaException as error:
        raise Misconfigured(f"UNREMEMBER_KAFKA_OPTIONS is not usable: {error.args[0].str()}") from None
    try:
        admin.list_topics(timeout=timeout)
        yield admin
    except KafkaException as error:
        admin.poll(0)
        if failed := next((each for each in reported if each.code() in _LOGIN_FAILED), None):
            raise Misconfigured(f"Cannot log in to Kafka. Check UNREMEMBER_KAFKA_OPTIONS. {failed.str()}") from None
        if error.args[0].code() in _DECLINED:
            raise Misconfigured(f"Kafka declined: {error.args[0].str()} Check the principal's rights.") from None
        raise Unavailable("Kafka") from error


def create_topics(settings: Settings, topics: Iterable[Topic] = FIXED) -> None:
    """Create the topics that are missing and leave the others as they are. On return each partition has a leader."""
    wanted = {topic_name(settings, topic): topic for topic in topics}
    with administering(settings) as admin:
        cluster = admin.list_topics(timeout=TIMEOUT)
        replicas = min(3, len(cluster.brokers))
        missing = [
            NewTopic(name, _partitions(settings, topic), replicas, config=_configuration(topic, replicas))
            for name, topic in wanted.items()
            if name not in cluster.topics
        ]
        for creation in admin.create_topics(missing, request_timeout=TIMEOUT).values() if missing else ():
            try:
                creation.result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise
        deadline = time.monotonic() + TIMEOUT
        while not all(_is_led(cluster.topics.get(name)) for name in wanted):
            if time.monotonic() > deadline:
                raise Unavailable("Kafka", "The topics exist, but Kafka has not given each a leader. Try again.")
            time.sleep(0.02)
            cluster = admin.list_topics(timeout=TIMEOUT)


def check_topics(settings: Settings) -> None:
    """Raise Misconfigured if a topic is missing or could lose data. Topics hidden from this principal are left out."""
    with administering(settings) as admin:
        listed = admin.list_topics(timeout=TIMEOUT).topics
        start = settings.topic_prefix + SHARED_PREFIX
        tenants = [shared(name.removeprefix(start)) for name in listed if name.startswith(start)]
        topics = {topic_name(settings, topic): topic for topic in (*FIXED, *tenants)}
        resources = [ConfigResource(ResourceType.TOPIC, name) for name in topics]
        faults: list[str] = []
        hidden = 0
        for resource, answer in admin.describe_configs(resources, request_timeout=TIMEOUT).items():
            name = resource.name
            try:
                actual = {key: entry.value for key, entry in answer.result().items()}
            except KafkaException as error:
                if error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                    hidden += 1
                    continue
                if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                    raise
            if name in listed:
                faults += _faults(settings, topics[name], listed[name], actual)
            else:
                faults.append(f"Topic {name} does not exist. Run `unremember init`.")
    if hidden == len(topics):
        raise Misconfigured("This Kafka principal may describe none of the topics. Grant it the rights of its role.")
    if faults:
        raise Misconfigured("\n".join(["Kafka's topics could lose data, so nothing was started.", *faults]))


def _partitions(settings: Settings, topic: Topic) -> int:
    return 1 if topic.name.startswith(SHARED_PREFIX) else settings.partitions


def _safeguards(topic: Topic, replicas: int) -> dict[str, str]:
    """The settings for which any other value can lose an acknowledged record."""
    kept = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
    return {
        **({"cleanup.policy": "compact"} if topic.cleanup is Cleanup.COMPACTED else kept),
        "unclean.leader.election.enable": "false",
        # Kafka trusts replication instead of fsync, and a lone replica has none to trust.
        **({"flush.messages": "1"} if replicas == 1 else {}),
    }


def _configuration(topic: Topic, replicas: int) -> dict[str, str]:
    return {
        "retention.ms": "-1",
        "retention.bytes": "-1",
        "min.insync.replicas": str(min(2, replicas)),
        # A producer's clock must not decide when a segment rolls, or erased text could stay in it.
        "message.timestamp.type": "LogAppendTime",
        "file.delete.delay.ms": "0",
        "max.message.bytes": str(MAX_MESSAGE_BYTES),
        **_safeguards(topic, replicas),
    }


def _is_led(found: TopicMetadata | None) -> bool:
    return found is not None and bool(found.partitions) and all(p.leader >= 0 for p in found.partitions.values())


def _faults(settings: Settings, topic: Topic, found: TopicMetadata, actual: Mapping[str, str]) -> Iterator[str]:
    name, partitions = topic_name(settings, topic), _partitions(settings, topic)
    if len(found.partitions) != partitions:
        yield (
            f"Topic {name} has {len(found.partitions)} partitions and must have {partitions}. Set "
            "UNREMEMBER_PARTITIONS to the number that `init` used; if partitions were added, restore into new topics."
        )
    replicas = min((len(partition.replicas) for partition in found.partitions.values()), default=1)
    needed = _safeguards(topic, replicas)
    if replicas > 1 and actual.get("min.insync.replicas") == "1":
        needed["min.insync.replicas"] = "2"
    for key, value in needed.items():
        # A managed service leaves out the settings that it does not let anybody change.
        if actual.get(key, value) != value:
            yield (
                f"Topic {name} has {key}={actual[key]}. Mend it with `kafka-configs.sh --alter "
                f"--topic {name} --add-config {key}={value}`."
            )
