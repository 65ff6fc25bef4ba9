"""A gateway's links to Kafka and Postgres, and the rule that it serves only what has reached Kafka's cursor."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakSet

from unremember.engine.policy_change import SOON
from unremember.engine.sending import Sender
from unremember.events import topics
from unremember.events.governance import Credential, Cursor, Deployment, Ends
from unremember.gateway.search import Search
from unremember.log.follower import Follower
from unremember.log.offsets import Offsets
from unremember.model import clock
from unremember.model.errors import Unavailable
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.store import snapshots
from unremember.store.database import Database

_PATIENCE = 3.0
_BEHIND = "Postgres is behind Kafka, so nothing is served until the gate has caught up. Try again soon."
_OVERDUE = "A shorter retention has not reached all memories in a week, so nothing is served. Start the janitor."


class View(NamedTuple):
    db: Database
    now: int
    credential: Credential | None


class Links:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, keyring: Keyring, deployment: Deployment) -> None:
        self.settings, self.keyring, self.deployment = settings, keyring, deployment
        self.sender = Sender(settings, keyring)
        self.offsets = Offsets(settings)
        self.commits = snapshots.Commits(settings)
        self.search = Search(settings, deployment)
        self._pool = snapshots.Pool(settings)
        self._follower = Follower(settings, Cursor)
        self._vetted: WeakSet[Database] = WeakSet()

    def partition(self, tenant: str) -> int:
        return topics.partition_of(tenant, self.deployment.partitions)

    def ends(self) -> Ends:
        """The cut between the writes that were sent before this moment and those that were not."""
        return Ends(self.deployment.generation, self.offsets.ends(topics.MEMORY))

    @contextmanager
    def view(self, tenant: str, credential: str = "") -> Iterator[View]:
        """A snapshot that holds all that Kafka is known to hold for this tenant. Unsure means Unavailable."""
        partition, deadline = self.partition(tenant), time.monotonic() + _PATIENCE
        wanted = None
        while True:
            seen = self.commits.counts[partition]
            with self._pool.snapshot() as db:
                if db not in self._vetted:
                    # A new connection may lead to an older copy of the database, so ask Kafka itself how far it is.
                    self._follower.aim_at_end()
                    self._vetted.add(db)
                    wanted = None
                if wanted is None:
                    self._follower.reach(partition, _PATIENCE)
                    wanted = self._follower.steps[partition]
                found = snapshots.standing(db, partition, tenant, credential)
                if found and found.ready and found.step >= wanted and found.log == self.deployment.log:
                    # A gateway whose clock is behind the gate's must not serve what the gate has seen expire.
                    now = max(clock.now(), found.time)
                    if found.redating_since is not None and found.redating_since + SOON <= now:
                        raise Unavailable("janitor", _OVERDUE)
                    yield View(db, now, found.credential)
                    return
            if time.monotonic() > deadline:
                raise Unavailable("Postgres", _BEHIND)
            self.commits.wait(partition, seen, 0.05)

    def close(self) -> None:
        for each in (self._pool, self._follower, self.sender):
            each.close()
