"""`init`: makes a Kafka and a Postgres into a deployment. Running it again changes nothing."""

import secrets

from unremember.engine.sending import Sender
from unremember.events import codec, topics
from unremember.events.commands import ApplyPolicy, CreateKey
from unremember.events.governance import Credential, Deployment
from unremember.log import provision
from unremember.log.appender import Appender, Outgoing
from unremember.log.follower import checked_deployment, read_deployment
from unremember.model.keyring import DEFAULT_TENANT, ROOT_CREDENTIAL, Keyring
from unremember.model.settings import Settings
from unremember.rules.policy_file import parse_policies, starter_text
from unremember.store.database import connect


def found(settings: Settings) -> Keyring:
    connect(settings).close()
    provision.create_topics(settings)
    provision.check_topics(settings)
    existing = read_deployment(settings)
    if existing is None and not settings.keyring.exists():
        Keyring.generate().save(settings.keyring)
    keyring = Keyring.load(settings.keyring)
    if existing is not None:
        checked_deployment(settings, keyring)
        return keyring
    text = settings.policy_file.read_text(encoding="utf-8-sig") if settings.policy_file else starter_text()
    parse_policies(text)
    deployment = new_deployment(settings, keyring, _embedder(settings), generation=1)
    root = Credential(tenant=DEFAULT_TENANT, id=ROOT_CREDENTIAL, role="admin", label="operator", operator=True)
    with Sender(settings, keyring) as sender:
        # The reserved tenant's policies are the default. The deployment goes last: it says that all this was done.
        sender.send(
            ApplyPolicy(tenant=topics.SYSTEM_TENANT, text=text, own=False, confirmed=False),
            CreateKey(tenant=DEFAULT_TENANT, key=root, default_policies=text),
        )
        announce(sender, deployment)
    return keyring


def new_deployment(settings: Settings, keyring: Keyring, embedder: str, *, generation: int) -> Deployment:
    return Deployment(
        tenant=topics.SYSTEM_TENANT,
        id="current",
        fingerprint=keyring.fingerprint,
        partitions=settings.partitions,
        embedder=embedder,
        log=secrets.token_hex(8),
        generation=generation,
    )


def announce(appender: Appender, deployment: Deployment) -> None:
    """Processes read it when they start."""
    topic, key = deployment.place()
    partition = topics.partition_of(deployment.tenant, deployment.partitions)
    appender.append([Outgoing(topic, codec.encode(deployment), key.encode(), partition=partition)])


def _embedder(settings: Settings) -> str:
    from unremember.embedding.load import load_embedder
    from unremember.engine.reading import install_models

    install_models(settings)
    return load_embedder(settings).identity
