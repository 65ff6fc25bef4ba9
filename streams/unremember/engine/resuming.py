"""Starts the next generation of a log on empty topics, from the vault's mirror and, if one is given, a backup.

First goes all that holds no content. The gate's own rules then hide and purge what must not return, and only the
bodies that are left are written. The deployment goes last, and no process starts without it.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import islice

from unremember.engine import reconciling
from unremember.engine.attending import AttendedGate, attending
from unremember.engine.catching_up import facts_in
from unremember.engine.history import History
from unremember.engine.reconciling import Aftermath
from unremember.engine.step import policies_from
from unremember.events import codec, topics
from unremember.events.audit import Checkpoint, Entry
from unremember.events.facts import Body, Fact, Padding, Revocation, State
from unremember.events.governance import Cursor, Cut, Deployment, PolicyFile, Tree
from unremember.log import provision
from unremember.log.appender import Appender, Outgoing
from unremember.log.deleting import delete_topics
from unremember.log.offsets import Offsets
from unremember.log.reader import Incoming, Reader
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.keyring import Keyring
from unremember.model.merkle import Frontier
from unremember.model.settings import Settings
from unremember.rules import replaying
from unremember.rules.policy import Policies
from unremember.store import layout
from unremember.store.database import connect, translated
from unremember.vault import dumps
from unremember.vault.dumps import Manifest

# The first record of topics that are being filled. While no deployment follows it, they hold nothing of their own.
_BEGUN = Padding(tenant=topics.SYSTEM_TENANT, id="resuming", shared=False)
_BATCH = 2000
_PATIENCE = 30.0


def check_partitions(settings: Settings, history: History) -> None:
    if settings.partitions < history.log.partitions:
        raise Misconfigured(
            f"The vault's log had {history.log.partitions} partitions, and cannot continue with fewer. Nothing was "
            f"changed. Set UNREMEMBER_PARTITIONS={history.log.partitions} and use empty topics."
        )


def is_unused(settings: Settings) -> bool:
    """For topics without a deployment: whether they are empty, or hold only what an interrupted `resume` wrote."""
    if _are_empty(settings):
        return True
    with Reader(settings) as reader:
        first = [each.value for batch in reader.read(topics.GOVERNANCE, 0, 0, 1) for each in batch]
    return first == [codec.encode(_BEGUN)]


def resume(
    settings: Settings,
    keyring: Keyring,
    deployment: Deployment,
    history: History,
    backup: Manifest | None,
    report: Callable[[int, int], None] = lambda *_: None,
) -> dict[str, Aftermath]:
    """Replaces whatever the gate's topics and Postgres hold. The caller announces the deployment afterwards."""
    _clear(settings, history)
    tenants: dict[str, Aftermath] = defaultdict(Aftermath)
    with Appender(settings, timeout=60) as appender:
        appender.append([Outgoing(topics.GOVERNANCE, codec.encode(_BEGUN), b"resuming", partition=0)])
        records = (placed(*each, settings.partitions) for each in _without_content(settings, history, backup, tenants))
        while batch := list(islice(records, _BATCH)):
            appender.append(batch)
    with attending(settings, keyring, deployment) as gates:

        def gate_of(tenant: str) -> AttendedGate:
            return gates[topics.partition_of(tenant, deployment.partitions)]

        for tenant, aftermath in tenants.items():
            reconciling.before_bodies(gate_of(tenant), tenant, aftermath, history, backup)
        parts = [name for share in backup.shares for name in share.bodies] if backup else []
        for done, part in enumerate(dumps.read(history.vault, parts)):
            bodies: dict[str, list[Body]] = defaultdict(list)
            for body in (codec.decode(value, Body) for _, value in part):
                bodies[body.tenant].append(body)
            for tenant, theirs in bodies.items():
                with gate_of(tenant).step() as step:
                    reconciling.fill(step, tenant, theirs)
            report(done + 1, len(parts))
        for tenant, aftermath in tenants.items():
            reconciling.after_bodies(gate_of(tenant), tenant, aftermath)
    return tenants


def _are_empty(settings: Settings) -> bool:
    offsets = Offsets(settings)
    return not any(any(_ends(offsets, topic)) for topic in topics.PROJECTED)


def _ends(offsets: Offsets, topic: topics.Topic) -> list[int]:
    """A new partition has a leader some time before that broker answers for it."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        with suppress(Unavailable):
            return offsets.ends(topic)
        time.sleep(0.1)
    return offsets.ends(topic)


def _clear(settings: Settings, history: History) -> None:
    if not _are_empty(settings):
        tenants = {fact.tenant for fact in history.facts.values()}
        delete_topics(settings, {*topics.FIXED, *map(topics.shared, tenants)} - {topics.GOVERNANCE})
        delete_topics(settings, [topics.GOVERNANCE])  # Last, as it says whose the others are.
        provision.create_topics(settings)
    with closing(connect(settings)) as db, translated():
        layout.drop(db)


def _without_content(
    settings: Settings, history: History, backup: Manifest | None, tenants: dict[str, Aftermath]
) -> Iterator[tuple[Fact, bytes | None]]:
    later: dict[str, list[Entry]] = defaultdict(list)
    yield from _trails(history, backup, tenants, later)
    files: dict[str, list[PolicyFile]] = defaultdict(list)
    for fact in history.facts.values():
        if isinstance(fact, PolicyFile):
            files[fact.tenant].append(fact)
        elif isinstance(fact, Cut | Revocation) and backup and fact.at > backup.time_of(fact.tenant):
            tenants[fact.tenant].requests.append(fact)
        yield fact, None
    if backup is not None:
        parts = dumps.read(history.vault, [name for share in backup.shares for name in share.contracts])
        for key, value in (pair for part in parts for pair in part):
            for fact in facts_in([Incoming(0, key, value)]):
                if isinstance(fact, State):
                    tenants[fact.tenant].lost.discard(fact.id)
                if not isinstance(fact, State) or fact.id not in later:
                    yield fact, value
                elif left := _replayed(fact, later[fact.id], files[fact.tenant], tenants[fact.tenant]):
                    yield left, None
    # Commands that lie here already were not sent to this log.
    for partition, end in enumerate(_ends(Offsets(settings), topics.COMMANDS)):
        yield Cursor(tenant=topics.SYSTEM_TENANT, id=str(partition), step=1, next_offset=end, time=history.time), None


def _trails(
    history: History, backup: Manifest | None, tenants: dict[str, Aftermath], later: dict[str, list[Entry]]
) -> Iterator[tuple[Fact, bytes | None]]:
    """The audit trail, byte for byte, and trees that go on from it. Notes what it says happened after the backup."""
    frontiers: dict[str, Frontier] = defaultdict(lambda: Frontier(0, []))
    signed: dict[str, tuple[int, int]] = {}
    for fact, leaf in history.audit():
        yield fact, leaf
        if isinstance(fact, Checkpoint):
            signed[fact.tenant] = fact.size, fact.at
        elif isinstance(fact, Entry):
            if fact.seq != frontiers[fact.tenant].size:
                raise Misconfigured("The mirrored audit trail has a gap. Put back a good copy of the vault.")
            frontiers[fact.tenant].append(leaf)
            aftermath = tenants[fact.tenant]
            if backup and fact.memory_id and not fact.reason and fact.at > backup.time_of(fact.tenant):
                if fact.action == "remember":
                    aftermath.lost.add(fact.memory_id)
                elif fact.action in replaying.ACTIONS:
                    later[fact.memory_id].append(fact)
                if fact.action in ("purge", "discard"):
                    aftermath.lost.discard(fact.memory_id)
    for tenant, frontier in frontiers.items():
        size, at = signed.get(tenant, (0, 0))
        hashes = [each.hex() for each in frontier.hashes]
        yield Tree(tenant=tenant, id="audit", size=frontier.size, hashes=hashes, signed_size=size, signed_at=at), None


def _replayed(state: State, entries: list[Entry], files: Iterable[PolicyFile], aftermath: Aftermath) -> Fact | None:
    def version_at(at: int) -> int:
        return max((each.version for each in files if each.applied_at <= at), default=0)

    def policies(version: int) -> Policies:
        return next((policies_from(each.text) for each in files if each.version == version), Policies())

    left, rewritten, unwanted = replaying.replay(state, entries, version_at, policies)
    if isinstance(left, State):
        aftermath.changed.append(state.id)
        if rewritten and left.phase == "live":
            aftermath.rewritten[state.id] = unwanted
    elif state.slot:
        aftermath.slots.add(state.slot)
    return left


def placed(fact: Fact, value: bytes | None, partitions: int) -> Outgoing:
    """A fact as a record for its topic and partition, for writing while no gate runs."""
    topic, key = fact.place()
    partition = int(fact.id) if isinstance(fact, Cursor) else topics.partition_of(fact.tenant, partitions)
    return Outgoing(topic, value or codec.encode(fact), key.encode(), partition=partition)
