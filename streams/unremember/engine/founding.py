"""`init`: makes a Kafka and a Postgres into a deployment. Running it again changes nothing."""

import secrets
from contextlib import closing

from unremember.engine import resuming
from unremember.engine.history import recall
from unremember.engine.sending import Sender
from unremember.events import topics
from unremember.events.commands import ApplyPolicy, CreateKey
from unremember.events.governance import Credential, Deployment, PolicyFile
from unremember.log import provision
from unremember.log.appender import Appender
from unremember.log.follower import checked_deployment, read_deployment
from unremember.model.errors import Misconfigured
from unremember.model.keyring import DEFAULT_TENANT, ROOT_CREDENTIAL, Keyring
from unremember.model.settings import Settings
from unremember.rules.policy_file import parse_policies, starter_text
from unremember.store import layout
from unremember.store.database import Database, connect, translated
from unremember.store.turns import turn
from unremember.vault.open import open_vault

TURN = "founding"  # Shared with a restore, whose half-filled topics must not be taken for abandoned ones.


def found(settings: Settings) -> Keyring:
    """Where the vault knows an earlier log of this keyring, the new one continues it, without its memories."""
    with closing(connect(settings)) as db, translated(), turn(db, TURN):
        return _found(settings, db)


def _found(settings: Settings, db: Database) -> Keyring:
    provision.create_topics(settings)
    provision.check_topics(settings)
    existing = read_deployment(settings)
    if existing is None and not settings.keyring.exists():
        Keyring.generate().save(settings.keyring)
    keyring = Keyring.load(settings.keyring)
    if existing is not None:
        checked_deployment(settings, keyring)
        return keyring
    require_unused(settings)
    if layout.memories_held(db):
        raise Misconfigured(
            "Kafka is empty, but Postgres holds memories. Nothing was changed. Check UNREMEMBER_KAFKA. If Kafka was "
            "lost, run `unremember restore ID`; with no backup, drop the database's schema `unremember`."
        )
    if history := recall(open_vault(settings, keyring), keyring.fingerprint, None):
        # Starting afresh would fork the audit trail, and forget who was erased.
        resuming.check_partitions(settings, history)
        deployment = new_deployment(settings, keyring, _embedder(settings), generation=history.generation + 1)
        resuming.resume(settings, keyring, deployment, history, None)
        with Appender(settings) as appender:
            announce(appender, deployment)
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


def default_policies(settings: Settings) -> str:
    """The text of the default policies in the log that the vault mirrors; with no such log, the starter's."""
    keyring = Keyring.load(settings.keyring)
    history = recall(open_vault(settings, keyring), keyring.fingerprint, None)
    facts = history.facts.values() if history else ()
    files = [fact for fact in facts if isinstance(fact, PolicyFile) and fact.tenant == topics.SYSTEM_TENANT]
    return max(files, key=lambda file: file.version).text if files else starter_text()


def require_unused(settings: Settings) -> None:
    if not resuming.is_unused(settings):
        raise Misconfigured(
            "These topics hold records but no deployment, so they are damaged or someone else's. Nothing was changed. "
            "Set another UNREMEMBER_TOPIC_PREFIX, or delete them, and then restore a backup."
        )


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
    appender.append([resuming.placed(deployment, None, deployment.partitions)])


def _embedder(settings: Settings) -> str:
    from unremember.embedding.load import load_embedder
    from unremember.engine.reading import install_models

    install_models(settings)
    return load_embedder(settings).identity
