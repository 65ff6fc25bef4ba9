"""Makes backups, and deletes them. One is recorded before it reads, and its record goes only after its files."""

import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress

from msgspec.structs import replace

from unremember.engine import dumping
from unremember.engine.desk import Desk
from unremember.engine.mirror import log_of, mirror
from unremember.engine.step import policies_from
from unremember.events import topics
from unremember.events.audit import Entry
from unremember.events.commands import Pad, RecordBackup
from unremember.events.governance import Backup, Deployment, PolicyFile
from unremember.log.follower import checked_deployment
from unremember.log.reader import Reader
from unremember.model import clock
from unremember.model.errors import Unavailable, UnrememberError
from unremember.rules.policy import Policies
from unremember.store import governance, layout, memories, progress
from unremember.store.database import array, load
from unremember.store.gates import BY_ID
from unremember.store.turns import turn
from unremember.vault import archives, dumps
from unremember.vault.dumps import Manifest, Share
from unremember.vault.mirrored import Strand

_TURN = "backups"
_ATTEMPTS = 5


def chore(desk: Desk) -> bool:
    """Delete what has expired or was left unfinished, and make the scheduled backup."""
    if _doomed(desk):
        with turn(desk.db, _TURN):  # Once it is our turn, nobody is still writing an unfinished one.
            for doomed in _doomed(desk):
                _remove(desk, doomed)
    if every := desk.settings.backup_every:
        latest = max((each.started_at for each in _recorded(desk)), default=0)
        if clock.now() >= latest + every * clock.SECOND:
            backup(desk, initiator="schedule")
    return False


def backup(desk: Desk, *, initiator: str, report: Callable[[int, int], None] = lambda *_: None) -> Manifest:
    """On return the vault alone can restore all that was acknowledged before the call, except transcripts."""
    deployment = checked_deployment(desk.settings, desk.keyring)
    with turn(desk.db, _TURN), Reader(desk.settings) as reader:
        for partition in range(deployment.partitions):  # A backup is only as good as the mirror.
            Strand(desk.vault, log_of(deployment), partition).drop_damaged()
        _settle(desk)
        record = new_record(load(desk.db, PolicyFile, "SELECT * FROM policies"), clock.now())
        try:
            desk.order(RecordBackup(tenant=record.tenant, backup=replace(record, started_at=0), initiator=initiator))
            record = next(each for each in _recorded(desk) if each.id == record.id)
            _settle(desk)  # What is read must be later than the record, or a receipt would not wait for it.
            shares = []
            for partition in range(deployment.partitions):
                shares.append(_share(desk, reader, record.id, partition))
                report(len(shares), deployment.partitions)
            mirror(desk)
            manifest = manifest_of(record, deployment, shares)
            dumps.seal(desk.vault, manifest)
            desk.order(RecordBackup(tenant=record.tenant, backup=replace(record, finished=True), initiator=initiator))
        except BaseException:
            with suppress(UnrememberError):  # Its record stays, and the janitor tries again.
                dumps.delete(desk.vault, record.id)
            raise
    mirror(desk)
    return manifest


def new_record(files: Iterable[PolicyFile], now: int) -> Backup:
    """A backup holds every tenant, so it lasts as long as the strictest allows."""
    latest = {file.tenant: file for file in sorted(files, key=lambda file: file.version)}
    lifetimes = [
        policies_from(file.text).backup_lifetime for name, file in latest.items() if name != topics.SYSTEM_TENANT
    ]
    id = f"{clock.moment(now):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    expires_at = now + min(lifetimes, default=Policies().backup_lifetime)
    return Backup(tenant=topics.SYSTEM_TENANT, id=id, started_at=now, expires_at=expires_at)


def manifest_of(record: Backup, deployment: Deployment, shares: list[Share]) -> Manifest:
    return Manifest(
        shares=shares,
        **{name: getattr(record, name) for name in ("id", "started_at", "expires_at")},
        **{name: getattr(deployment, name) for name in ("fingerprint", "log", "embedder")},
    )


def _settle(desk: Desk) -> None:
    """Have every gate take a step, which shows that Postgres is not an older copy."""
    if not layout.gates_connected(desk.db):
        raise Unavailable("gate", "No gate is running, so no backup was made. Check `unremember status`.")
    tenants = map(topics.unknown_tenant, range(desk.settings.partitions))
    desk.order(*(Pad(tenant=tenant, token="", topics=[]) for tenant in tenants))


def _share(desk: Desk, reader: Reader, id: str, partition: int) -> Share:
    for _ in range(_ATTEMPTS):
        at = progress.read(desk.db, partition)
        if at is None or not at.ready:
            break
        with suppress(dumping.Overtaken):
            return dumping.dump(reader, desk.vault, id, partition, at.offsets, at.time)
    raise Unavailable("gate", "A rebuild or a scrub kept overtaking the backup, so none was made. Try again.")


def _recorded(desk: Desk) -> list[Backup]:
    return governance.where(desk.db, Backup, topics.SYSTEM_TENANT)


def _doomed(desk: Desk) -> list[Backup]:
    return [each for each in _recorded(desk) if not each.finished or each.expires_at <= clock.now()]


def _remove(desk: Desk, record: Backup) -> None:
    _settle(desk)  # An older copy of Postgres would show a finished backup as unfinished.
    if record in _doomed(desk):
        if record.finished:
            _drop_archives_of_the_lost(desk, record)
        dumps.delete(desk.vault, record.id)
        desk.order(RecordBackup(tenant=record.tenant, backup=record, removed=True))


def _drop_archives_of_the_lost(desk: Desk, going: Backup) -> None:
    """An archive can outlive its memory's contract in a restore. It goes with the last backup from before that."""
    restores = "SELECT * FROM audit WHERE tenant = %(tenant)s AND action = 'restore' ORDER BY seq DESC LIMIT 1"
    for restore in load(desk.db, Entry, restores, {"tenant": topics.SYSTEM_TENANT}):
        if [each for each in _recorded(desk) if each.started_at < restore.at] != [going]:
            return
        for tenant, ids in archives.listing(desk.vault).items():
            named = {"tenant": tenant, "ids": array(id for id in ids if id.isalnum())}
            known = {state.id for state in memories.states(desk.db, BY_ID, "true", named)}
            archives.delete(desk.vault, tenant, set(ids) - known)
