"""A tenant's own Kafka user: it reads that tenant's shared state, appends signed writes, and can do nothing else."""

import secrets

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import (
    AclOperation,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialDeletion,
    UserScramCredentialUpsertion,
)

from unremember.events import topics
from unremember.log.access import RIGHTS, Right, grant
from unremember.log.connection import READER_GROUP
from unremember.log.provision import TIMEOUT, administering, create_topics
from unremember.model.settings import Settings

_MECHANISM = ScramMechanism.SCRAM_SHA_256
_ITERATIONS = 4096


def user_of(tenant: str) -> str:
    return f"tenant-{tenant}"


def allow(settings: Settings, tenant: str) -> None:
    """Create the tenant's topic, and give its user its rights. For a Kafka whose logins are managed elsewhere."""
    topic = topics.shared(tenant)
    create_topics(settings, [topic])
    reading = {
        Right(ResourceType.TOPIC, topic.name, AclOperation.READ),
        Right(ResourceType.GROUP, READER_GROUP, AclOperation.DESCRIBE),
    }
    grant(settings, {user_of(tenant): reading | RIGHTS["producer"]})


def create(settings: Settings, tenant: str) -> dict[str, str]:
    """Gives the user's librdkafka properties. A password that it had before stops working."""
    password = secrets.token_urlsafe(24)
    login = UserScramCredentialUpsertion(
        user_of(tenant), ScramCredentialInfo(_MECHANISM, _ITERATIONS), password.encode()
    )
    with administering(settings) as admin:
        admin.alter_user_scram_credentials([login], request_timeout=TIMEOUT)[login.user].result()
    allow(settings, tenant)
    encrypted = "SSL" in settings.kafka_options.get("security.protocol", "").upper()
    return {
        "security.protocol": "SASL_SSL" if encrypted else "SASL_PLAINTEXT",
        "sasl.mechanism": "SCRAM-SHA-256",
        "sasl.username": login.user,
        "sasl.password": password,
    }


def remove(settings: Settings, tenant: str) -> None:
    """It can no longer log in. Kafka leaves a connection that is open as it is."""
    login = UserScramCredentialDeletion(user_of(tenant), _MECHANISM)
    with administering(settings) as admin:
        try:
            admin.alter_user_scram_credentials([login], request_timeout=TIMEOUT)[login.user].result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError.RESOURCE_NOT_FOUND:
                raise ValueError("tenant: has no Kafka user") from None
            raise
