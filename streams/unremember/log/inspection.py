"""Questions that `doctor` asks of Kafka."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from confluent_kafka import KafkaError, KafkaException, Message, Producer
from confluent_kafka.admin import AclBinding, AclBindingFilter, AclPermissionType, ResourcePatternType, ResourceType
from confluent_kafka.admin import AclOperation as Op

from unremember.events import topics
from unremember.log.access import RIGHTS
from unremember.log.connection import client_config, topic_name
from unremember.log.envelopes import PADDING
from unremember.log.provision import TIMEOUT, administering
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.settings import Settings

_DESTROYING = (Op.DELETE, Op.ALTER_CONFIGS, Op.ALL)


class Access(NamedTuple):
    lacking: list[str]  # Roles that have a principal under their own name, without all the rights that they need.
    ungranted: bool  # No role has one.
    audit_writers: list[str]
    audit_destroyers: list[str]


def access(settings: Settings) -> Access | None:
    """None if Kafka enforces no ACLs. Raises Misconfigured if this principal may not see them."""
    unset: Any = None
    everything = AclBindingFilter(
        ResourceType.ANY, unset, ResourcePatternType.ANY, unset, unset, Op.ANY, AclPermissionType.ALLOW
    )
    with administering(settings) as admin:
        try:
            rules: list[AclBinding] = admin.describe_acls(everything, request_timeout=TIMEOUT).result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError.SECURITY_DISABLED:
                return None
            raise
    named = {role for role in RIGHTS if any(rule.principal == f"User:{role}" for rule in rules)}
    lacking = [
        role
        for role in sorted(named)
        for right in RIGHTS[role]
        for name in [right.name if right.kind is ResourceType.BROKER else settings.topic_prefix + right.name]
        if not {f"User:{role}", "User:*"} & _allowed(rules, right.kind, name, (right.operation, Op.ALL))
    ]
    audit = topic_name(settings, topics.AUDIT)
    return Access(
        list(dict.fromkeys(lacking)),
        not named,
        sorted(_allowed(rules, ResourceType.TOPIC, audit, (Op.WRITE, Op.ALL))),
        sorted(_allowed(rules, ResourceType.TOPIC, audit, _DESTROYING)),
    )


def _allowed(rules: Sequence[AclBinding], kind: ResourceType, name: str, operations: Sequence[Op]) -> set[str]:
    def covers(rule: AclBinding) -> bool:
        prefixed = rule.resource_pattern_type is ResourcePatternType.PREFIXED
        return name.startswith(rule.name) if prefixed else rule.name in (name, "*")

    return {rule.principal for rule in rules if rule.restype is kind and rule.operation in operations and covers(rule)}


def brokers(settings: Settings) -> int:
    with administering(settings) as admin:
        return len(admin.list_topics(timeout=TIMEOUT).brokers)


def clock_offset(settings: Settings) -> float:
    """Seconds by which a broker's clock is certainly ahead of this one, from its stamp on a padding record."""
    answers: list[tuple[KafkaError | None, Message]] = []
    producer, before = Producer(client_config(settings, **{"message.timeout.ms": 5000})), time.time()
    name = topic_name(settings, topics.MEMORY)
    producer.produce(name, b"", PADDING, 0, on_delivery=lambda error, message: answers.append((error, message)))
    producer.flush(6)
    if not answers or (error := answers[0][0]) is not None:
        if answers and error is not None and error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            raise Misconfigured(f"This Kafka principal may not write to {name}. Run `doctor` as the one for `init`.")
        raise Unavailable("Kafka")
    stamp = answers[0][1].timestamp()[1] / 1000
    return stamp - min(max(stamp, before), time.time())
