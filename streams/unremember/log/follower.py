"""Follows `governance` in Kafka: the deployment, policies and credentials, and how far each gate has come."""

import threading
from typing import Self

from confluent_kafka import OFFSET_BEGINNING, KafkaError, Message, TopicPartition

from unremember.events import codec, topics
from unremember.events.facts import Fact
from unremember.events.governance import FORMAT, Credential, Cursor, Deployment, PolicyFile
from unremember.log.connection import topic_name
from unremember.log.offsets import Offsets
from unremember.log.reader import Reader, consumer, ready
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings

DEPLOYMENT_KEY = f"{topics.SYSTEM_TENANT}/{Deployment.kind}/current".encode()


def read_deployment(settings: Settings) -> Deployment | None:
    partition = topics.partition_of(topics.SYSTEM_TENANT, settings.partitions)
    # It is written outside transactions, and a dead gate's open one must not hide it.
    with Reader(settings, **{"isolation.level": "read_uncommitted"}) as reader:
        batches = reader.read(topics.GOVERNANCE, partition)
        found = [each for batch in batches for each in batch if each.key == DEPLOYMENT_KEY]
    return codec.decode(found[-1].value, Deployment) if found else None


def checked_deployment(settings: Settings, keyring: Keyring) -> Deployment:
    """Raises Misconfigured unless this log was made with this keyring, in a format that we can read."""
    deployment = read_deployment(settings)
    if deployment is None:
        raise Misconfigured("This Kafka holds no deployment. Run `unremember init`, or `unremember restore`.")
    if deployment.fingerprint != keyring.fingerprint:
        raise Misconfigured(
            f"This Kafka log belongs to the keyring {deployment.fingerprint}, and {settings.keyring} is "
            f"{keyring.fingerprint}. Nothing was changed. Point UNREMEMBER_KEYRING at the right file."
        )
    if deployment.format > FORMAT:
        raise Misconfigured("This Kafka log was written by a later release. Upgrade Unremember.")
    return deployment


class Follower:
    """Safe to share between threads. `kinds` are the facts to keep up with."""

    def __init__(self, settings: Settings, *kinds: type[Cursor | Credential | PolicyFile]) -> None:
        self.steps = [0] * settings.partitions
        self.credentials: dict[tuple[str, str], Credential] = {}
        self.policies: dict[str, PolicyFile] = {}
        self._kinds = tuple(f"/{kind.kind}/".encode() for kind in kinds)
        self._offsets = Offsets(settings)
        self._positions = [0] * settings.partitions
        self._targets = [0] * settings.partitions
        self._moved = threading.Condition()
        self._closed = False
        self._consumer = consumer(settings)
        name = topic_name(settings, topics.GOVERNANCE)
        self._consumer.assign([TopicPartition(name, each, OFFSET_BEGINNING) for each in range(settings.partitions)])
        self._thread = threading.Thread(target=self._follow, name="follower", daemon=True)
        self._thread.start()

    def aim_at_end(self) -> None:
        """From now on, `reach` waits for all that Kafka holds at this moment."""
        ends = self._offsets.ends(topics.GOVERNANCE)
        with self._moved:
            self._targets = list(map(max, self._targets, ends))

    def reach(self, partition: int, timeout: float) -> None:
        with self._moved:
            reached = self._moved.wait_for(lambda: self._positions[partition] >= self._targets[partition], timeout)
        if not reached or not self._thread.is_alive():
            raise Unavailable("gate", "The gate's last step is not settled yet. Check `unremember status`.")

    def close(self) -> None:
        self._closed = True
        self._thread.join()
        self._consumer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _follow(self) -> None:
        while not self._closed:
            if messages := ready(self._consumer, 0.3):
                with self._moved:
                    for message in messages:
                        self._take(message)
                    self._moved.notify_all()

    def _take(self, message: Message) -> None:
        partition, offset, error = message.partition() or 0, message.offset() or 0, message.error()
        if error is not None:
            if error.code() == KafkaError._PARTITION_EOF:
                self._positions[partition] = offset
            return
        key = message.key() or b""
        match codec.decode(message.value(), Fact) if any(kind in key for kind in self._kinds) else None:
            case Cursor() as cursor:
                self.steps[partition] = cursor.step
            case Credential() as credential:
                self.credentials[credential.tenant, credential.id] = credential
            case PolicyFile() as file if file.version >= self.policies.get(file.tenant, file).version:
                self.policies[file.tenant] = file
        self._positions[partition] = offset + 1
