"""A memory's archive: its revisions without their vectors, as one object, so that it can be deleted alone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec

from unremember.events.facts import Body
from unremember.vault.folders import ARCHIVES
from unremember.vault.vault import Vault

_AT_ONCE = 8


def write(vault: Vault, memories: Iterable[Sequence[Body]]) -> None:
    """On return every write has ended, also after a failure: none can land after a later delete."""

    def put(bodies: Sequence[Body]) -> None:
        vault.put(ARCHIVES, _name(bodies[0].tenant, bodies[0].id), msgspec.json.encode(bodies))

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(put, memories))


def read(vault: Vault, tenant: str, ids: Sequence[str]) -> dict[str, list[Body]]:
    """The revisions of those that have an archive, oldest first."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        found = zip(ids, pool.map(lambda id: vault.get(ARCHIVES, _name(tenant, id)), ids), strict=True)
        return {id: msgspec.json.decode(data, type=list[Body]) for id, data in found if data is not None}


def delete(vault: Vault, tenant: str, ids: Iterable[str]) -> None:
    vault.delete(ARCHIVES, [_name(tenant, id) for id in ids])


def listing(vault: Vault) -> dict[str, list[str]]:
    """The ids of the archived memories, by tenant."""
    found = defaultdict(list)
    for name in vault.names(ARCHIVES):
        tenant, _, id = name.partition("/")
        found[tenant].append(id)
    return found


def _name(tenant: str, id: str) -> str:
    return f"{tenant}/{id}"
