"""Restores a backup: checks the vault, looks at what Kafka and Postgres still hold, and replaces the least."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

from msgspec.structs import replace

from unremember.engine import backups, dumping, founding, mirror, resuming
from unremember.engine.attending import attending, has_stopped, require_stopped
from unremember.engine.history import History, recall
from unremember.events import topics
from unremember.events.governance import Deployment, PolicyFile
from unremember.log import provision
from unremember.log.appender import Appender
from unremember.log.follower import checked_deployment, read_deployment
from unremember.log.reader import Reader
from unremember.log.transactions import Transactions
from unremember.model import clock
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.recovery.rebuilding import Report, rebuild
from unremember.store import layout
from unremember.store.database import Database, connect, translated
from unremember.store.turns import turn
from unremember.vault import dumps
from unremember.vault.dumps import Manifest
from unremember.vault.mirrored import Strand, end_of, mark_whole, reaches
from unremember.vault.open import open_vault


@dataclass(frozen=True)
class Lost:
    since: datetime  # Memories written from then on are not in the backup.
    until: datetime
    recorded_until: datetime  # The ledger and the audit trail reach this far.
    memories: int  # Those that the audit trail knows of.


@dataclass(frozen=True)
class Restored:
    id: str
    generation: int
    memories: int
    lost: Lost | None  # None if Kafka was intact.
    replaced: str | None = None  # The backup that holds what Kafka had before.


@dataclass(frozen=True)
class Survey:
    """What a restore would do here. With a question, it must not go on unless the operator agrees."""

    live: Deployment | None
    intact: bool
    holds_memories: bool
    question: str | None


class Restore:
    def __init__(self, settings: Settings, id: str) -> None:
        """Reads the whole backup and mirror, and refuses them if they will not do. It needs only vault and keyring."""
        self._keyring = Keyring.load(settings.keyring)
        self._vault = open_vault(settings, self._keyring)
        self._backup = dumps.manifest(self._vault, id, self._keyring.fingerprint)
        dumps.verify(self._vault, self._backup)
        self._mirrored = self._history()
        resuming.check_partitions(settings, self._mirrored)

    def _survey(self, settings: Settings) -> Survey:
        """Creates topics that are missing, and changes nothing else."""
        provision.create_topics(settings)
        provision.check_topics(settings)
        live = read_deployment(settings) and checked_deployment(settings, self._keyring)
        with closing(connect(settings)) as db, translated():
            in_database = layout.memories_held(db)
        with Reader(settings) as reader:
            in_log = any(reader.bounds(topics.RECORDS, each)[1] for each in range(settings.partitions))
            intact = live is not None and self._is_intact(reader, live)
        if live is None:
            founding.require_unused(settings)
            in_log = False
        later = [id for id in dumps.ids(self._vault, self._keyring.fingerprint) if id[:15] > self._backup.id[:15]]
        if intact:
            question = "Kafka is intact and newer than the backup. Keep all of it, and rebuild the database from it?"
        elif in_log:
            question = (
                "Kafka holds memories that the backup may lack. Back them up if they are whole, and replace them?"
            )
        elif in_database:
            question = f"Postgres holds {in_database:,} memories, some perhaps newer than the backup. Replace them?"
        elif later:
            question = f"The backup {later[-1]} is newer. Restore this older one all the same?"
        else:
            question = None
        return Survey(live, intact, in_log, question)

    def run(
        self, settings: Settings, agree: Callable[[str], None], stop: Callable[[], None], report: Report
    ) -> Restored:
        """`agree` raises unless the operator does, and `stop` ends Unremember's processes where it can.

        If this is interrupted, running it again finishes the job.
        """
        with closing(connect(settings)) as db, translated(), turn(db, founding.TURN):
            if question := self._survey(settings).question:
                agree(question)
            stop()
            found = self._survey(settings)
            if found.live and found.intact:
                return self._rebuild(settings, db, found.live, report)
            require_stopped(settings)
            if found.question and found.question != question:
                agree(found.question)  # Something was written meanwhile.
            return self._replace(settings, found, report)

    def _replace(self, settings: Settings, found: Survey, report: Report) -> Restored:
        replaced = self._salvage(settings, found.live, memories=found.holds_memories) if found.live else None
        history = self._history()
        generation = max(history.generation, found.live.generation if found.live else 0) + 1
        deployment = founding.new_deployment(settings, self._keyring, self._backup.embedder, generation=generation)
        tenants = resuming.resume(settings, self._keyring, deployment, history, self._backup, report).values()
        self._mirror(settings, deployment)
        with Appender(settings) as appender:
            founding.announce(appender, deployment)
        lost = Lost(
            since=clock.moment(min(share.time for share in self._backup.shares)),
            until=clock.moment(clock.now()),
            recorded_until=clock.moment(history.time),
            memories=sum(len(each.lost) for each in tenants),
        )
        return Restored(self._backup.id, generation, sum(each.served for each in tenants), lost, replaced)

    def _history(self) -> History:
        history = recall(self._vault, self._keyring.fingerprint, self._backup)
        assert history is not None
        return history

    def _is_intact(self, reader: Reader, live: Deployment) -> bool:
        return (
            live.log == self._backup.log
            and self._reaches_mirror(reader, live)
            and all(
                reader.bounds(topic, partition)[1] >= share.offsets.get(topic.name, 0)
                for partition, share in enumerate(self._backup.shares)
                for topic in topics.PROJECTED
            )
        )

    def _reaches_mirror(self, reader: Reader, live: Deployment) -> bool:
        for partition in range(live.partitions):
            # The mirror is looked at first, as both may be growing.
            mirrored = end_of(Strand(self._vault, mirror.log_of(live), partition).chain())
            if not reaches(mirror.ends(reader, partition), mirrored):
                return False
        return True

    def _rebuild(self, settings: Settings, db: Database, live: Deployment, report: Report) -> Restored:
        if not has_stopped(db) and layout.gates_connected(db):
            return Restored(self._backup.id, live.generation, rebuild(settings, report), None)
        layout.drop(db)
        with attending(settings, self._keyring, live):
            return Restored(self._backup.id, live.generation, layout.memories_held(db), None)

    def _mirror(self, settings: Settings, live: Deployment) -> None:
        """With no gate running, the ends of the topics are the end of a step."""
        log = mirror.log_of(live)
        with Reader(settings) as reader:
            for partition in range(live.partitions):
                strand = Strand(self._vault, log, partition)
                mirror.extend(strand, strand.chain(), reader, partition, mirror.ends(reader, partition), clock.now())
        mark_whole(self._vault, log)

    def _salvage(self, settings: Settings, live: Deployment, *, memories: bool) -> str | None:
        """Put in the vault all that the log has, before it is replaced. Gives the backup of its memories."""
        for partition in range(live.partitions):
            Transactions(settings, partition).settle()
        with Reader(settings) as reader, Appender(settings) as appender:
            if not self._reaches_mirror(reader, live):
                return None  # It has lost data itself, and the vault knows more.
            files = (fact for fact in self._mirrored.facts.values() if isinstance(fact, PolicyFile))
            record = replace(backups.new_record(files, clock.now()), finished=True)
            if memories:
                appender.append([resuming.placed(record, None, live.partitions)])
            self._mirror(settings, live)
            if not memories:
                return None
            shares = []
            for partition in range(live.partitions):
                ends = {topic.name: reader.bounds(topic, partition)[1] for topic in topics.PROJECTED}
                time = Strand(self._vault, mirror.log_of(live), partition).chain()[-1].time
                shares.append(dumping.dump(reader, self._vault, record.id, partition, ends, time))
        dumps.seal(self._vault, backups.manifest_of(record, live, shares))
        return record.id


def listed(settings: Settings) -> list[Manifest]:
    """The backups that the vault holds for this keyring, oldest first. It needs neither Kafka nor Postgres."""
    keyring = Keyring.load(settings.keyring)
    vault = open_vault(settings, keyring)
    found = (dumps.manifest(vault, id, keyring.fingerprint) for id in dumps.ids(vault, keyring.fingerprint))
    return sorted(found, key=lambda backup: backup.started_at)
