"""Fills large stores past the tagger, with random vectors. The gate decides each write as usual."""

import secrets
from collections.abc import Iterable
from itertools import islice

import numpy as np

from unremember.client import Memory
from unremember.embedding.load import dimensions_of
from unremember.embedding.vectors import finish, pack
from unremember.engine.desk import open_desk
from unremember.engine.step import policies_of
from unremember.events.commands import Tagged, Writes
from unremember.events.writes import Write
from unremember.local.stack import LocalStack
from unremember.log.follower import checked_deployment
from unremember.model.keyring import Keyring

_PER_COMMAND = 500
# Above every real offset, so that no cut covers a seeded write.
_OFFSET = 2**40


def new_tenant(stack: LocalStack) -> Memory:
    """A client with all rights in a tenant of its own."""
    url, keyring = stack.status().url, Keyring.load(stack.settings().keyring)
    key = Memory(url, keyring.root_token().text).create_key(tenant=f"b{secrets.token_hex(4)}", role="admin")
    return Memory(url, key.token)


def id_of(stack: LocalStack, memory: Memory, write: Write) -> str:
    """The id that a write will get, for building a lineage ahead."""
    marker = Keyring.load(stack.settings().keyring).marker(memory.token.tenant)
    return marker.request(memory.token.credential, write.subject, write.request_id)


def seed(stack: LocalStack, memory: Memory, writes: Iterable[Write]) -> list[str]:
    """Write as `memory`'s credential, and return the ids once the gate has decided all."""
    settings = stack.settings()
    keyring = Keyring.load(settings.keyring)
    embedder = checked_deployment(settings, keyring).embedder
    token, size, random = memory.token, dimensions_of(embedder), np.random.default_rng(0)
    marker = keyring.marker(token.tenant)
    ids: list[str] = []
    source = iter(writes)
    with open_desk(settings) as desk:
        _, version = policies_of(desk.db, token.tenant)
        while part := list(islice(source, _PER_COMMAND)):
            vectors = finish(random.standard_normal((len(part), size), np.float32))
            tagged = [
                Tagged(
                    partition=0,
                    offset=_OFFSET + len(ids) + at,
                    credential=token.credential,
                    request=marker.request(token.credential, write.subject, write.request_id),
                    write=write,
                    policy_version=version,
                    dimensions=size,
                    vectors=pack(vectors[at]),
                )
                for at, write in enumerate(part)
            ]
            ids += [each.request for each in tagged]
            desk.sender.send(Writes(tenant=token.tenant, embedder=embedder, writes=tagged))
        desk.order(Writes(tenant=token.tenant, embedder=embedder, writes=[]), timeout=3600)
    return ids
