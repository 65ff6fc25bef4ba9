"""What each role may do in Kafka: the least that its job needs."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from confluent_kafka.admin import AclBinding, AclBindingFilter, AclPermissionType, ResourcePatternType, ResourceType
from confluent_kafka.admin import AclOperation as Op

from unremember.events import topics
from unremember.events.topics import AUDIT, COMMANDS, GATE_GROUP, GOVERNANCE, MEMORY, PROJECTED, RECORDS, TAGGER_GROUP
from unremember.log.connection import READER_GROUP
from unremember.log.provision import TIMEOUT, administering
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

ADMIN = "admin"  # A super user, for `init` and an operator's commands. No running process has it.


@dataclass(frozen=True)
class Right:
    kind: ResourceType
    name: str
    operation: Op
    prefixed: bool = False


_SHARED = topics.shared("")


def _on(chosen: Iterable[topics.Topic], *operations: Op) -> set[Right]:
    # Whoever uses a topic may see its settings, in order to refuse one that would lose data.
    return {
        Right(ResourceType.TOPIC, topic.name, operation, prefixed=topic is _SHARED)
        for topic in chosen
        for operation in (*operations, Op.DESCRIBE_CONFIGS)
    }


def _group(name: str, operation: Op) -> set[Right]:
    return {Right(ResourceType.GROUP, name, operation)}


# librdkafka looks up its group's coordinator even when it assigns its own partitions.
_READER = _group(READER_GROUP, Op.DESCRIBE)

RIGHTS: dict[str, set[Right]] = {
    # The tagger and the gate each trim their own input, up to what the next stage holds.
    "tagger": _on([MEMORY], Op.READ, Op.DELETE)
    | _on([GOVERNANCE], Op.READ)
    | _on([COMMANDS], Op.WRITE)
    | _group(TAGGER_GROUP, Op.READ)
    | _READER,
    "gate": (
        _on([COMMANDS], Op.READ, Op.DELETE)
        | _on([MEMORY], Op.DESCRIBE)
        | _on(PROJECTED, Op.READ, Op.WRITE)
        | _on([_SHARED], Op.CREATE, Op.READ, Op.WRITE)
        | _group(GATE_GROUP, Op.READ)
        | {Right(ResourceType.TRANSACTIONAL_ID, GATE_GROUP, Op.WRITE, prefixed=True)}
        | _READER
    ),
    "gateway": _on([MEMORY, COMMANDS], Op.WRITE) | _on([GOVERNANCE, AUDIT, _SHARED], Op.READ) | _READER,
    "janitor": (
        _on([MEMORY, COMMANDS], Op.WRITE)
        | _on([*PROJECTED, _SHARED], Op.READ)
        | _on([MEMORY, COMMANDS, RECORDS, _SHARED], Op.ALTER_CONFIGS)
        | {Right(ResourceType.BROKER, "kafka-cluster", Op.DESCRIBE_CONFIGS)}
        | _READER
    ),
    "producer": _on([MEMORY], Op.WRITE),
}
ROLES = (ADMIN, *RIGHTS)


def grant(settings: Settings, roles: Mapping[str, set[Right]] = RIGHTS) -> None:
    """Give each principal `User:<role>` its rights. Nothing is taken away. On return a broker has applied them."""
    wanted = {_binding(settings, role, right) for role, rights in roles.items() for right in rights}
    unset: Any = None  # Matches all, which the library's annotations do not allow for.
    everything = AclBindingFilter(
        ResourceType.ANY, unset, ResourcePatternType.ANY, unset, unset, Op.ANY, AclPermissionType.ALLOW
    )
    with administering(settings) as admin:

        def missing() -> set[AclBinding]:
            return wanted - set(admin.describe_acls(everything, request_timeout=TIMEOUT).result())

        if absent := missing():
            for creation in admin.create_acls(list(absent), request_timeout=TIMEOUT).values():
                creation.result()
        deadline = time.monotonic() + TIMEOUT
        while missing():
            if time.monotonic() > deadline:
                raise Unavailable("Kafka", "Kafka accepted the access rules and has not applied them yet. Try again.")
            time.sleep(0.02)


def _binding(settings: Settings, role: str, right: Right) -> AclBinding:
    name = right.name if right.kind is ResourceType.BROKER else settings.topic_prefix + right.name
    pattern = ResourcePatternType.PREFIXED if right.prefixed else ResourcePatternType.LITERAL
    return AclBinding(right.kind, name, pattern, f"User:{role}", "*", right.operation, AclPermissionType.ALLOW)
