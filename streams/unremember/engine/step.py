"""One step of the gate: the events decided so far, the audit trees that they extend, and the gate's clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from unremember.events import codec
from unremember.events.audit import Checkpoint, Entry, origin_line
from unremember.events.commands import Command
from unremember.events.facts import Fact
from unremember.events.governance import Credential, Deployment, PolicyFile, Tree
from unremember.model import notes
from unremember.model.errors import Refused
from unremember.model.keyring import Keyring
from unremember.model.merkle import Frontier
from unremember.model.reasons import Reason
from unremember.rules.policy import Policies
from unremember.rules.policy_file import parse_policies
from unremember.store import governance
from unremember.store.database import Database, translated
from unremember.store.projection import Projection

policies_from = lru_cache(maxsize=256)(parse_policies)

_SLICE = 20_000  # Facts in one statement, which Postgres limits to a gigabyte.


def policies_of(db: Database, tenant: str, version: int | None = None) -> tuple[Policies, int]:
    """The policies in force, or those of one version, with their version."""
    file = (
        governance.policy_file(db, tenant) if version is None else governance.one(db, PolicyFile, tenant, str(version))
    )
    return (Policies(), 0) if file is None else (policies_from(file.text), file.version)


@dataclass
class _Trail:
    committed: Tree
    frontier: Frontier
    signed: bool = False


class Step:
    def __init__(
        self, db: Database, projection: Projection, keyring: Keyring, deployment: Deployment, now: int
    ) -> None:
        self.keyring = keyring
        self.deployment = deployment
        self.now = now
        self.labels: dict[str, tuple[list[str], list[str]]] = {}  # Of the memories that its reads gave.
        self._db = db
        self._projection = projection
        self._facts: list[tuple[Fact, bytes]] = []
        self._projected = 0
        self._trails: dict[str, _Trail] = {}
        self._littered = False

    @property
    def db(self) -> Database:
        """The store with all that this step has decided so far, uncommitted."""
        self._project()
        return self._db

    @property
    def answered(self) -> set[str]:
        """The requests whose outcome it has recorded."""
        return {fact.id for fact, _ in self._facts if isinstance(fact, Entry) and fact.id}

    def advance(self) -> int:
        """No two decisions share a moment, so time orders them as their positions do."""
        self.now += 1
        return self.now

    def emit(self, *facts: Fact) -> None:
        self._facts += [(fact, codec.encode(fact)) for fact in facts]

    def next_seq(self, tenant: str) -> int:
        return self._trail(tenant).frontier.size

    def record(self, entry: Entry) -> None:
        """Append an entry to its tenant's audit tree."""
        frontier = self._trail(entry.tenant).frontier
        entry.seq, entry.at = frontier.size, self.now
        leaf = codec.encode(entry)
        frontier.append(leaf)
        self._facts.append((entry, leaf))

    def note(self, command: Command, action: str, **fields: Any) -> None:
        """Record something that a command brought about."""
        self.record(
            Entry(tenant=command.tenant, action=action, initiator=command.initiator, case=command.case, **fields)
        )

    def answer(self, command: Command, action: str, **fields: Any) -> None:
        """Record a command's outcome, which its sender may be waiting for."""
        self.note(command, action, id=command.request, **fields)

    def credential(self, command: Command) -> Credential:
        """A credential that was revoked while its command was queued has no rights left."""
        found = governance.one(self.db, Credential, command.tenant, command.credential or "")
        if found is None or found.revoked_at is not None:
            raise Refused(Reason.UNAUTHENTICATED)
        return found

    def litter(self) -> None:
        """Note that text which was not stored has passed through the log."""
        self._littered = True

    def sign(self, tenant: str, unless_since: int) -> None:
        """Sign the tree as it was before this step: a signature over entries that may yet abort would be a fork."""
        trail = self._trail(tenant)
        tree = trail.committed
        if tree.size > tree.signed_size and tree.signed_at <= unless_since and not trail.signed:
            origin = origin_line(self.keyring.fingerprint, tenant)
            text = notes.checkpoint_text(origin, tree.size, _frontier(tree).root())
            note = notes.sign_note(text, notes.KEY_NAME, self.keyring.signing_key)
            self.emit(Checkpoint(tenant=tenant, id="latest", size=tree.size, at=self.now, note=note))
            trail.signed = True

    @contextmanager
    def undoable(self) -> Iterator[None]:
        """If the block raises, or Postgres rejects what it decided, the step is as it was before."""
        db, length = self.db, len(self._facts)
        trails = {
            tenant: _Trail(trail.committed, Frontier(trail.frontier.size, trail.frontier.hashes), trail.signed)
            for tenant, trail in self._trails.items()
        }
        try:
            with translated(), db.transaction():
                yield
                self._project()
        except BaseException:
            del self._facts[length:]
            self._projected, self._trails = length, trails
            raise

    def finish(self, *last: Fact) -> list[tuple[Fact, bytes]]:
        """All that was decided, for appending. Nothing may be committed to Kafka before `store` has returned."""
        for tenant, trail in self._trails.items():
            before = trail.committed
            self.emit(
                Tree(
                    tenant=tenant,
                    id=before.id,
                    size=trail.frontier.size,
                    hashes=[each.hex() for each in trail.frontier.hashes],
                    signed_size=before.size if trail.signed else before.signed_size,
                    signed_at=self.now if trail.signed else before.signed_at,
                )
            )
        self.emit(*last)
        if len(self._facts) - self._projected > _SLICE:
            self._project()  # Now, or the Kafka transaction could time out while it waits for Postgres.
        return self._facts

    def store(self) -> None:
        """Project the rest, uncommitted. Raises if Postgres rejects any of it."""
        self._project()
        if self._littered:
            self._projection.litter()

    def _project(self) -> None:
        while fresh := self._facts[self._projected : self._projected + _SLICE]:
            self._projected += len(fresh)
            self._projection.apply(fact for fact, _ in fresh)

    def _trail(self, tenant: str) -> _Trail:
        if tenant not in self._trails:
            empty = Tree(tenant=tenant, id="audit", size=0, hashes=[], signed_size=0, signed_at=0)
            tree = governance.one(self._db, Tree, tenant, empty.id) or empty
            self._trails[tenant] = _Trail(tree, _frontier(tree))
        return self._trails[tenant]


def _frontier(tree: Tree) -> Frontier:
    return Frontier(tree.size, [bytes.fromhex(each) for each in tree.hashes])
