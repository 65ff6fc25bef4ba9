"""Moves receipts through their stages, and keeps the backups and managed copies that they wait for."""

from msgspec.structs import replace

from unremember.engine.step import Step, policies_of
from unremember.events import topics
from unremember.events.audit import Entry
from unremember.events.commands import Progress, RecordBackup, UpdateCopy
from unremember.events.governance import Backup, Copy, Cut, Receipt
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.rules import rights, stages
from unremember.store import governance, receipts
from unremember.store import progress as projected
from unremember.store.database import load

_CHUNK = 2000


def progress(step: Step, command: Progress) -> None:
    """Moves a bounded number. The janitor asks again while any is left."""
    db, tenant = step.db, command.tenant
    waiting = receipts.movable(db, command, _CHUNK)
    lifetime = policies_of(db, tenant)[0].receipt_lifetime
    backups, copies = governance.where(db, Backup, topics.SYSTEM_TENANT), governance.where(db, Copy, tenant)
    # Backups are recorded by another partition. While that one catches up, their absence proves nothing.
    backups_known = projected.all_ready(db, step.deployment.partitions)
    for receipt in waiting:
        moved = _store(step, receipt, stages.advanced(receipt, command, step.now))
        if backups_known:
            _store(step, moved, stages.completed(moved, backups, copies, step.now, lifetime))
    if command.stage == "removed":
        # Every write below these cuts has been decided, and a redelivery finds its outcome.
        step.emit(*(Cut.removal(tenant, id) for id in governance.lapsed(db, Cut, tenant, _CLOSED, command.as_of)))


_CLOSED = f"{receipts.LAPSING} AND at"


def set_back_since(step: Step, time: int, partition: int) -> None:
    """Postgres was found as it had been at `time`, so no scrub since then has reached its files."""
    for receipt in load(step.db, Receipt, "SELECT * FROM receipts WHERE scrubbed_at > %(time)s", {"time": time}):
        if topics.partition_of(receipt.tenant, step.deployment.partitions) == partition:
            _store(step, receipt, stages.set_back(receipt))


def _store(step: Step, before: Receipt, after: Receipt) -> Receipt:
    if after != before:
        step.emit(after)
    if after.stage != before.stage:
        step.record(
            Entry(
                tenant=after.tenant,
                action="receipt",
                detail=after.stage,
                target=after.id,
                case=after.case,
                count=after.count,
                strategy=after.strategy,
            )
        )
    return after


def record_backup(step: Step, command: RecordBackup) -> None:
    backup = command.backup
    if command.removed:
        step.emit(Backup.removal(backup.tenant, backup.id))
    else:
        step.emit(replace(backup, started_at=backup.started_at or step.now))
    detail = "removed" if command.removed else "finished" if backup.finished else "started"
    step.answer(command, "backup", target=backup.id, detail=detail, due=backup.expires_at)


def update_copy(step: Step, command: UpdateCopy) -> None:
    """A copy answers for all that is hidden after it has registered."""
    tenant, credential = command.tenant, step.credential(command)
    copy = governance.one(step.db, Copy, tenant, command.name)
    last = step.next_seq(tenant) - 1
    if copy is None:
        if command.deadline is None:
            raise Refused(Reason.NOT_FOUND)
        times = {"registered_at": step.now, "confirmed_at": step.now, "deadline": command.deadline, "confirmed": last}
        copy, detail = Copy(tenant=tenant, id=command.name, credential=credential.id, **times), "registered"
    else:
        rights.require(copy.credential == credential.id or credential.role in ("officer", "admin"))
        copy, detail = replace(copy, deadline=command.deadline or copy.deadline), "updated"
    if command.confirmed is not None:
        confirmed = max(copy.confirmed, min(command.confirmed, last))
        copy, detail = replace(copy, confirmed=confirmed, confirmed_at=step.now), "confirmed"
    step.emit(Copy.removal(tenant, copy.id) if command.retire else copy)
    step.answer(command, "copy", target=copy.id, detail="retired" if command.retire else detail, count=copy.confirmed)
