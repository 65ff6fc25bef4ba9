"""What the recovery tests share: losing a stack's data, and looking at what came back."""

import copy
import secrets
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

import psycopg

from tests.support.commands import run, run_json
from tests.support.tenants import operator_of
from tests.support.topics import acknowledged
from tests.support.waiting import eventually
from unremember.client import Memory
from unremember.events import topics
from unremember.log.deleting import delete_topics
from unremember.log.provision import administering
from unremember.model.errors import Unavailable
from unremember.model.keyring import Keyring
from unremember.vault import mirrored
from unremember.vault.open import open_vault


def at(stack):
    return {"UNREMEMBER_HOME": str(stack.home)}


def command(stack, *arguments, **variables):
    return run_json(at(stack) | variables, *arguments)


def refusal(stack, *arguments, **variables):
    """The exit code and the message of a command that must fail."""
    done = run(at(stack) | variables, *arguments)
    assert done.returncode, done.stdout
    return done.returncode, done.stderr


def lose(stack, *folders):
    stack.down()
    for folder in folders:
        shutil.rmtree(stack.home / folder)


def carry_over(old_home, new_home):
    """A new machine, with nothing but the keyring and the vault."""
    shutil.copytree(old_home / "vault", new_home / "vault")
    shutil.copy(old_home / "keyring.json", new_home)


def moved(tenant, stack):
    """The same tenant and credential, on a stack that has another address."""
    tenant = copy.copy(tenant)
    tenant.stack, tenant.operator = stack, operator_of(stack)
    tenant.admin = Memory(tenant.operator.url, tenant.admin.token.text)
    return tenant


def until_mirrored(memory):
    """All that was decided so far is in the vault once a later request has reached `removed`."""
    receipt = memory.forget(source="nothing")
    eventually(lambda: memory.receipt(receipt.id).stage != "hidden", 120)


def strands(stack):
    """The mirror of the newest log, by partition."""
    settings = stack.settings()
    keyring = Keyring.load(settings.keyring)
    vault = open_vault(settings, keyring)
    log = mirrored.logs(vault, keyring.fingerprint)[-1]
    return [mirrored.Strand(vault, log, partition) for partition in range(log.partitions)]


def ever_written(stack):
    """The bytes of every record that `records` holds, replaced ones too."""
    settings = stack.settings()
    partitions = (acknowledged(settings, topics.RECORDS, each) for each in range(settings.partitions))
    return b"".join(record.value for records in partitions for record in records)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def another_database(stack, like=None):
    """The DSN of a new database on the stack's server: empty, or a copy of one that nobody is connected to."""
    name, dsn = f"d{secrets.token_hex(5)}", stack.settings().postgres
    with psycopg.connect(dsn, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}" + (f" TEMPLATE {like.rpartition('/')[2]}" if like else ""))
        try:
            yield f"{dsn.rpartition('/')[0]}/{name}"
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def elsewhere(stack, home, **others):
    """The settings and variables of a deployment with other topics and another database, and `home`'s vault."""
    with another_database(stack) as dsn:
        own = {"postgres": dsn, "topic_prefix": f"p{secrets.token_hex(4)}-", "vault": str(home / "vault")}
        own |= {"keyring": home / "keyring.json", "policy_file": None, "kafka_files": None, **others}
        settings = stack.settings().model_copy(update=own)
        variables = stack.environment() | {f"UNREMEMBER_{name.upper()}": value for name, value in own.items()}
        try:
            yield settings, {name: str(value) for name, value in variables.items() if value is not None}
        finally:
            with administering(settings) as admin:
                names = [name for name in admin.list_topics(timeout=30).topics if name.startswith(own["topic_prefix"])]
            delete_topics(stack.settings(), [replace(topics.AUDIT, name=name) for name in names])


@contextmanager
def watched(memory, gone, bystander):
    """Reads without pause in the block. No read may show `gone`, and in the end one must show the bystander."""
    answers, over = [], threading.Event()

    def read():
        while not over.wait(0.01):
            with suppress(Unavailable):
                answers.append([each.id for each in memory.recall(gone.content, subject=gone.subject)])
            with suppress(Unavailable):
                answers.append([each.id for each in filter(None, [memory.get(gone.id)])])

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read)
        try:
            yield
            seen = len(answers)
            eventually(lambda: reading.done() or any(bystander.id in each for each in answers[seen:]), 120)
        finally:
            over.set()
        reading.result()
    assert not any(gone.id in each for each in answers)
