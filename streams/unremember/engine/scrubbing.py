"""A scrub: takes all that has been purged, refused or aborted out of the files of Kafka and Postgres."""

import logging
import time
from typing import NamedTuple

from unremember.engine import archiving, borrowing, compacting, removing
from unremember.engine.desk import Desk
from unremember.events.commands import Progress, Tick
from unremember.model import clock
from unremember.model.errors import Unavailable
from unremember.rules.stages import KAFKA, POSTGRES
from unremember.store import ledger, litter, progress, receipts, rewriting
from unremember.store.turns import turn

log = logging.getLogger(__name__)

_TURN = "scrub"
_SNAPSHOT_PATIENCE = 60.0
_READY_PATIENCE = 60.0
_RETRY_AFTER = 60.0


class Scrubbed(NamedTuple):
    needed: bool  # False if no removed text was waiting, and nothing was rewritten.
    parts: int  # Of the table `bodies`.
    unverified: list[str]
    declared_until: int | None  # None with `unverified` means that text is known to remain.


def scrub(desk: Desk) -> Scrubbed:
    """Covers all that was hidden or expired before this call, unless something keeps it. Reads and writes go on."""
    with turn(desk.db, _TURN):
        _await_gates(desk)
        removing.drain(desk)  # A write that a cut refuses is noted as litter only once it has been decided.
        _finish_purges(desk)
        noted = litter.noted(desk.db)
        trimmed = removing.remove_up_to(desk, noted.times)
        if not noted.places and not receipts.tenants_at(desk.db, "removed"):
            return Scrubbed(False, 0, [], None)
        archiving.drop_strays(desk)
        doubts = [f"{KAFKA}: {why}" for why in compacting.scrub(desk, trimmed)]
        left, why = _rewrite(desk, noted.parts)
        doubts += [f"{POSTGRES}: {each}" for each in (*why, *rewriting.clear_wal(desk.db))]
        if not litter.is_current(desk.db, noted):
            raise Unavailable("Postgres", "The read model was rebuilt during the scrub. Scrub again.")
        # No provider removes rows from a table that was not rewritten, so no deadline can be declared for those.
        grace = int(desk.settings.provider_erasure_days * clock.DAY)
        result = Scrubbed(
            True, len(noted.parts) - len(left), doubts, clock.now() + grace if doubts and not left else None
        )
        _report(desk, noted, result)
        litter.clear(desk.db, noted, but=left)
        return result


class Schedule:
    """Scrubs once removed text has waited for `scrub_every`. The time is in the store, so a restart delays nothing."""

    def __init__(self) -> None:
        self._mended = False
        self._not_before = 0.0

    def __call__(self, desk: Desk) -> bool:
        if not self._mended or litter.borrowed(desk.db):
            with turn(desk.db, _TURN):
                self._mended = True
                borrowing.mend(desk)
        every = desk.settings.scrub_every
        purged_at = receipts.oldest_unscrubbed(desk.db)
        waited = max(litter.age(desk.db) or 0, 0 if purged_at is None else (clock.now() - purged_at) / clock.SECOND)
        if waited >= every and time.monotonic() >= self._not_before:
            self._not_before = time.monotonic() + min(every, _RETRY_AFTER)
            for doubt in scrub(desk).unverified:
                log.warning("The scrub could not verify %s", doubt)
        return False


def _await_gates(desk: Desk) -> None:
    deadline = time.monotonic() + _READY_PATIENCE
    while not progress.all_ready(desk.db, desk.settings.partitions):
        if time.monotonic() > deadline:
            raise Unavailable("gate", "The gate is still catching up, so nothing was scrubbed. Try again later.")
        time.sleep(0.1)


def _finish_purges(desk: Desk) -> None:
    now = clock.now()  # Fixed, so that memories which keep expiring cannot hold the scrub up.
    while (tenants := ledger.tenants_with_purges(desk.db, now)) or archiving.chore(desk):
        desk.order(*(Tick(tenant=tenant) for tenant in tenants))


def _rewrite(desk: Desk, parts: list[str]) -> tuple[list[str], list[str]]:
    """Gives the parts that still hold removed text, and why."""
    if parts and not rewriting.outwait_snapshots(desk.db, _SNAPSHOT_PATIENCE):
        return parts, ["an old transaction, standby or replication slot still sees the deleted rows"]
    left = [part for part in parts if not rewriting.rewrite(desk.db, part)]
    return left, ["its role may not rewrite the table `bodies`"] * bool(left)


def _report(desk: Desk, noted: litter.Litter, result: Scrubbed) -> None:
    orders = [
        Progress(
            tenant=tenant,
            stage="scrubbed",
            as_of=removing.time_of(desk, noted.times, tenant),
            unverified=result.unverified,
            declared_until=result.declared_until,
        )
        for tenant in receipts.tenants_at(desk.db, "removed")
    ]
    while orders := removing.moving(desk, orders):
        desk.order(*orders)
