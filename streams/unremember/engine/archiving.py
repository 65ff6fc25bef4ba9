"""The janitor's work on archives. The vault comes first and the gate hears of it after, so a crash only repeats work.

A memory that is forgotten while its archive is being written waits in the phase `discarding`. Writing and deleting
share one turn, so the delete always comes after the write.
"""

from unremember.engine.desk import Desk
from unremember.events.commands import Tick
from unremember.model import clock
from unremember.store import ledger, memories
from unremember.store.turns import turn
from unremember.vault import archives

_WRITES, _DELETES = 200, 1000


def chore(desk: Desk) -> bool:
    tenants = ledger.tenants_with_vault_work(desk.db, clock.now())
    for tenant in tenants:
        with turn(desk.db, "archives"):
            _discard(desk, tenant)
            _archive(desk, tenant)
    return bool(tenants)


def drop_strays(desk: Desk) -> None:
    """Delete the archives of destroyed memories, which a restore or a janitor that was cut off can leave behind."""
    for tenant, ids in archives.listing(desk.vault).items():
        if strays := ledger.destroyed(desk.db, tenant, filter(str.isalnum, ids)):
            archives.delete(desk.vault, tenant, strays)


def _discard(desk: Desk, tenant: str) -> None:
    if ids := [each.state.id for each in ledger.next_to(desk.db, "discard", tenant, clock.now(), _DELETES)]:
        archives.delete(desk.vault, tenant, ids)
        desk.order(Tick(tenant=tenant, discarded=ids))


def _archive(desk: Desk, tenant: str) -> None:
    due = ledger.next_to(desk.db, "archive", tenant, clock.now(), _WRITES)
    # One without bodies was forgotten a moment ago.
    found = {id: bodies for id, bodies in memories.revisions(desk.db, (each.state for each in due)).items() if bodies}
    if found:
        archives.write(desk.vault, found.values())
        desk.order(Tick(tenant=tenant, archived=list(found)))
