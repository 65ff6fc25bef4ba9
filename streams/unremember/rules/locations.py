"""What a receipt says of each place where its memories have been. Nothing is called done before its stage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from unremember.events.governance import Backup, Copy, Receipt
from unremember.model.clock import SECOND, moment
from unremember.model.results import Location
from unremember.rules import stages

# How long each stage may take, once it can begin, before a receipt calls it overdue.
ALLOWANCE = 15 * 60 * SECOND
DECLARED = "declared by the provider, not verified"


@dataclass(frozen=True)
class Facts:
    """What is known at `now`, besides the receipt itself."""

    now: int
    scrub_every: int
    backups: Sequence[Backup] | None  # None while they are not known.
    copies: Sequence[Copy] = ()
    exporters: Sequence[str] = ()
    unpurged: int = 0
    kept: int = 0
    kept_until: int | None = None  # None while a hold, which has no end, keeps any.


def locations(receipt: Receipt, facts: Facts) -> list[Location]:
    served = _location("reads", "done", receipt.count, "No longer served.", done_at=receipt.requested_at)
    return [served, *_removal(receipt, facts), *_files(receipt, facts), *_beyond(receipt, facts)]


def _removal(receipt: Receipt, facts: Facts) -> Iterator[Location]:
    purged, removed, since = receipt.purged_at, receipt.removed_at, receipt.requested_at
    for name, count, done, note in (
        ("read model", receipt.count, purged, "the rows in Postgres"),
        ("topics", receipt.count, purged, "the current state of `records` and of the shared topic"),
        ("archive", receipt.archived, purged, "the vault's archives, with all their versions"),
    ):
        if done is not None:
            yield _location(name, "done", count, f"Purged from {note}.", done_at=done)
        elif facts.kept and facts.kept == facts.unpurged:
            yield _held(name, facts, min(count, facts.kept))
        else:
            yield _pending(name, min(count, facts.unpurged), f"To be purged from {note}.", since + ALLOWANCE, facts)
    for name, done_note, pending_note in (
        (
            "queues",
            "Earlier writes were decided, and `memory` and `commands` trimmed.",
            "Earlier writes may be queued.",
        ),
        ("ledger", "The revocation is mirrored to the vault.", "The revocation is not known to be mirrored yet."),
    ):
        if removed is not None:
            yield _location(name, "done", None, done_note, done_at=removed)
        elif facts.kept:
            yield _held(name, facts, None)
        else:
            yield _pending(name, None, pending_note, (purged or since) + ALLOWANCE, facts)


def _files(receipt: Receipt, facts: Facts) -> Iterator[Location]:
    count = receipt.count
    for place, what in ((stages.KAFKA, "The broker's segments"), (stages.POSTGRES, "The heap, indexes and WAL")):
        name, start = f"{place} files", f"{place}: "
        why = "; ".join(doubt.removeprefix(start) for doubt in receipt.unverified if doubt.startswith(start))
        if why and receipt.declared_until is not None:
            note = f"The deadline is {DECLARED}, because {why}."
            yield _location(name, "declared", count, note, deadline=receipt.declared_until)
        elif why:
            yield _location(name, "unresolved", count, f"The last scrub fell short, because {why}.")
        elif receipt.scrubbed_at is not None or receipt.unverified:
            yield _location(name, "done", count, f"{what} were scrubbed.", done_at=receipt.scrubbed_at)
        elif facts.kept:
            yield _held(name, facts, facts.kept)
        else:
            deadline = (receipt.purged_at or receipt.requested_at) + facts.scrub_every + ALLOWANCE
            yield _pending(name, count, f"{what} hold the bytes until the next scrub.", deadline, facts)


def _beyond(receipt: Receipt, facts: Facts) -> Iterator[Location]:
    if facts.backups is None and receipt.complete_at is None:
        yield _location("backups", "pending", None, "Not known while the gate catches up.")
    elif holding := stages.backups_holding(receipt, facts.backups or ()):
        note = "Backups made before the purge hold it until they expire. A restore does not serve it."
        yield _pending("backups", len(holding), note, max(each.expires_at for each in holding), facts, ALLOWANCE)
    elif receipt.purged_at is None:
        yield _location("backups", "pending", 0, "None holds it now. One that is made before the purge will.")
    else:
        yield _location("backups", "done", 0, "No backup holds it.")
    owing = stages.copies_owing(receipt, facts.copies)
    for copy in stages.copies_concerned(receipt, facts.copies):
        if copy in owing:
            deadline = receipt.requested_at + copy.deadline
            yield _pending(f"copy {copy.id}", receipt.count, "This managed copy has not confirmed.", deadline, facts)
        else:
            yield _location(f"copy {copy.id}", "done", receipt.count, "Confirmed by the managed copy itself.")
    if facts.exporters:
        note = f"Exported by {', '.join(facts.exporters)}. Those files are out of reach."
        yield _location("exports", "unresolved", len(facts.exporters), note)


def _held(name: str, facts: Facts, count: int | None) -> Location:
    note = "Waits for the memories that are hidden and kept: see `held`."
    return _location(name, "held", count, note, deadline=facts.kept_until)


def _pending(name: str, count: int | None, note: str, deadline: int, facts: Facts, grace: int = 0) -> Location:
    return _location(name, "overdue" if deadline + grace < facts.now else "pending", count, note, deadline=deadline)


def _location(
    name: str,
    state: Literal["done", "pending", "overdue", "held", "declared", "unresolved"],
    count: int | None,
    note: str,
    *,
    done_at: int | None = None,
    deadline: int | None = None,
) -> Location:
    return Location(name=name, state=state, count=count, done_at=moment(done_at), deadline=moment(deadline), note=note)
