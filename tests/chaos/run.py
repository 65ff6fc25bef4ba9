"""One run: load, faults, calm, and the verdict."""

import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from tests.chaos import checker
from tests.chaos.history import Ending
from tests.chaos.workload import Workload
from tests.support.topics import acknowledged
from tests.support.waiting import eventually
from unremember.client import Memory, Pending, Unavailable
from unremember.events import codec, topics
from unremember.events.audit import Entry
from unremember.events.facts import Fact
from unremember.log.offsets import Offsets
from unremember.model.keyring import Keyring

TENANTS = ("amber", "birch", "cedar")


class Verdict(NamedTuple):
    anomalies: list
    outcomes: Counter


def random_faults(cluster, seed, count):
    dice = random.Random(seed)
    for _ in range(count):
        victim = dice.choice(cluster.victims)
        # Most pauses are short. One in four outlasts a consumer's session, so that its partitions move.
        pause = ("pause", victim, dice.choice([0.5, 1, 2, 8]))
        yield dice.choices([("kill", victim), pause, ("restart", victim), ("drop_connections",)], [5, 3, 1, 1])[0]


def run(cluster, faults, seed, *, writes=0, report=lambda _: None):
    """Each fault strikes while writes are being acknowledged, and often before all have recovered from the last."""
    root = Keyring.load(cluster.settings().keyring).root_token().text
    tokens = {name: Memory(cluster.urls[0], root).create_key(tenant=name, role="admin").token for name in TENANTS}
    dice = random.Random(seed)
    with Workload(cluster.urls, tokens, seed) as load:

        def progress(more):
            before = load.acknowledged()
            eventually(lambda: load.acknowledged() >= before + more, 180)

        for number, (fault, *arguments) in enumerate(faults, 1):
            progress(10)
            time.sleep(dice.uniform(0, 0.5))
            report(f"{number}: {fault} {' '.join(map(str, arguments))}")
            getattr(cluster, fault)(*arguments)
            time.sleep(0.2)  # What was decided before the fault must not count as recovery.
        progress(max(writes, 10))
    found = checker.anomalies(load.calls, _ending(cluster, tokens)) + [("error", each) for each in load.errors]
    return Verdict(found, Counter(call.outcome for call in load.calls))


def _ending(cluster, tokens):
    cluster.wait_ready()
    offsets = Offsets(cluster.settings())
    for topic in (topics.MEMORY, topics.COMMANDS):
        ends = _patiently(lambda topic=topic: offsets.ends(topic))
        _patiently(lambda topic=topic, ends=ends: all(map(int.__ge__, offsets.starts(topic), ends)))

    def exports():
        return {name: list(Memory(cluster.urls[0], token).export()) for name, token in tokens.items()}

    stored = _patiently(exports)
    unverified = [why for name in tokens if (why := _unverified(cluster, name))]
    assert _command(cluster, "rebuild", "--yes").returncode == 0
    return Ending(stored, {name: _trail(cluster, name) for name in tokens}, unverified, _patiently(exports))


def _patiently(work):
    def attempt():
        with suppress(Unavailable, Pending):
            return work()

    return eventually(attempt, 180)


def _command(cluster, *words):
    line = [sys.executable, "-m", "unremember.cli", *map(str, words)]
    return subprocess.run(line, env=cluster.environment(), capture_output=True, text=True, check=False)


def _unverified(cluster, tenant):
    bundle = cluster.stack.home / f"{tenant}.audit"
    exported = _command(cluster, "audit", "export", "--tenant", tenant, "--out", bundle)
    verified = _command(
        cluster, "audit", "verify", bundle, "--public-key", _command(cluster, "audit", "key").stdout.strip()
    )
    return (exported.returncode or verified.returncode) and exported.stderr + verified.stdout + verified.stderr


def _trail(cluster, tenant):
    settings = cluster.settings()
    records = acknowledged(settings, topics.AUDIT, topics.partition_of(tenant, settings.partitions))
    facts = [codec.decode(record.value, Fact) for record in records]
    return [fact for fact in facts if isinstance(fact, Entry) and fact.tenant == tenant]
