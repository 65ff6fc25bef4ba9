"""What the vault's mirror knows of a keyring's logs: the one to continue, and what any other has forgotten."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from unremember.engine.catching_up import facts_in
from unremember.events import topics
from unremember.events.facts import Fact, Padding, Revocation, Tombstone
from unremember.events.governance import Backup, Credential, Cursor, Cut, Deployment, Hold, Receipt, Tree
from unremember.log.reader import Incoming
from unremember.model.errors import Misconfigured
from unremember.vault import mirrored
from unremember.vault.dumps import Manifest
from unremember.vault.mirrored import TOPICS, Log, Strand
from unremember.vault.vault import Vault

_AUDIT = TOPICS.index(topics.AUDIT)


@dataclass
class History:
    vault: Vault
    log: Log
    time: int  # Of its last mirrored step.
    generation: int  # The highest that any log of this keyring has had.
    facts: dict[str, Fact]  # By key: the current state of all that is mirrored, but the audit trail.
    # By tenant, pages that only another log has. Their numbers mean nothing in this one.
    elsewhere: dict[str, list[Revocation]] = field(default_factory=lambda: defaultdict(list))

    def audit(self) -> Iterator[tuple[Fact, bytes]]:
        """Entries and checkpoints in their order, each with its bytes, which are the tree's leaves."""
        for partition in range(self.log.partitions):
            for record in Strand(self.vault, self.log, partition).records(required=True):
                if record.topic == _AUDIT:
                    yield from ((fact, record.value) for fact in facts_in([Incoming(*record[1:])]))


def recall(vault: Vault, fingerprint: str, backup: Manifest | None) -> History | None:
    """The log that ran last, among those that know the backup if one is given. None if there is no such log.

    All of the mirror is read first, and Misconfigured is raised if any of it is damaged or missing.
    """
    logs = mirrored.logs(vault, fingerprint)
    whole = {log for log in logs if mirrored.is_whole(vault, log) or (backup and backup.log == log.id)}
    states = {log: _state(vault, log, required=log in whole) for log in logs}
    times = {log: max(_times(vault, log)) for log in logs}
    able = [log for log in whole if backup is None or _follows(vault, log, states[log], backup)]
    if not able:
        if backup is None:
            return None
        raise Misconfigured(
            f"The vault's mirror lacks the ledger that belongs to the backup {backup.id}, so forgotten memories "
            "could return. Nothing was changed. Put back the vault's folder `mirror`, as recent as you have it."
        )
    main = max(able, key=lambda log: times[log])
    history = History(vault, main, times[main], logs[-1].generation, states.pop(main))
    for facts in states.values():
        _adopt(history, facts)
    return history


def _state(vault: Vault, log: Log, *, required: bool) -> dict[str, Fact]:
    last: dict[bytes, Incoming] = {}
    for partition in range(log.partitions):
        for record in Strand(vault, log, partition).records(required=required):
            if record.topic != _AUDIT:
                last[record.key] = Incoming(*record[1:])
    facts = (fact for fact in facts_in(last.values()) if not isinstance(fact, Cursor | Tree | Deployment | Padding))
    return {fact.place()[1]: fact for fact in facts}


def _times(vault: Vault, log: Log) -> Iterator[int]:
    for partition in range(log.partitions):
        yield max((segment.time for segment in Strand(vault, log, partition).chain()), default=0)


def _follows(vault: Vault, log: Log, facts: dict[str, Fact], backup: Manifest) -> bool:
    if log.id == backup.log:
        return all(time >= share.time for time, share in zip(_times(vault, log), backup.shares, strict=True))
    return log.generation > 1 and Backup.removal(topics.SYSTEM_TENANT, backup.id).place()[1] in facts


def _adopt(history: History, facts: dict[str, Fact]) -> None:
    """Two logs of one keyring can have run side by side. What either has forgotten, revoked or held stays so."""
    pages = {(fact.tenant, fact.at) for fact in history.facts.values() if isinstance(fact, Revocation)}
    pages |= {(page.tenant, page.at) for adopted in history.elsewhere.values() for page in adopted}
    for key, fact in facts.items():
        ours = history.facts.get(key)
        if isinstance(fact, Revocation):
            if (fact.tenant, fact.at) not in pages and fact.receipt is not None:
                history.elsewhere[fact.tenant].append(fact)
        elif isinstance(fact, Credential) and isinstance(ours, Credential):
            history.facts[key] = replace(ours, revoked_at=ours.revoked_at or fact.revoked_at)
        elif isinstance(fact, Cut | Hold | Tombstone | Receipt | Backup) and ours is None:
            history.facts[key] = fact
