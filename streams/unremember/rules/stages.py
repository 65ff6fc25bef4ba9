"""When a receipt moves from one stage to the next. It moves only on evidence, and back when bytes return."""

from collections.abc import Sequence

from msgspec.structs import replace

from unremember.events.commands import Progress
from unremember.events.governance import Backup, Copy, Receipt

# What an item of `unverified` starts with.
KAFKA, POSTGRES = "kafka", "postgres"


def advanced(receipt: Receipt, progress: Progress, now: int) -> Receipt:
    """After the janitor has drained and mirrored, or scrubbed, all that was purged by `progress.as_of`."""
    if receipt.purged_at is None or receipt.purged_at > progress.as_of:
        return receipt
    if progress.stage == "removed" and receipt.stage == "hidden":
        return replace(receipt, stage="removed", removed_at=now)
    if progress.stage != "scrubbed" or receipt.stage != "removed":
        return receipt
    if not progress.unverified:
        return replace(receipt, stage="scrubbed", scrubbed_at=now, unverified=[], declared_until=None)
    if receipt.declared_until is not None:
        return receipt  # The provider's clock has been running since an earlier scrub.
    return replace(receipt, unverified=progress.unverified, declared_until=progress.declared_until)


def completed(receipt: Receipt, backups: Sequence[Backup], copies: Sequence[Copy], now: int, lifetime: int) -> Receipt:
    """With the passing of time: the provider's deadline, the last backup's, and the copies' confirmations."""
    if receipt.stage == "removed" and receipt.declared_until is not None and receipt.declared_until <= now:
        receipt = replace(receipt, stage="scrubbed", scrubbed_at=now)
    if receipt.stage != "scrubbed" or backups_holding(receipt, backups) or copies_owing(receipt, copies):
        return receipt
    return replace(receipt, stage="complete", complete_at=now, expires_at=now + lifetime)


def set_back(receipt: Receipt) -> Receipt:
    """Its bytes may be in files again, so it waits for another scrub."""
    undone = dict.fromkeys(("scrubbed_at", "declared_until", "complete_at", "expires_at"))
    return replace(receipt, stage="hidden" if receipt.stage == "hidden" else "removed", unverified=[], **undone)


def backups_holding(receipt: Receipt, backups: Sequence[Backup]) -> list[Backup]:
    return [backup for backup in backups if receipt.purged_at is None or backup.started_at <= receipt.purged_at]


def copies_owing(receipt: Receipt, copies: Sequence[Copy]) -> list[Copy]:
    return [copy for copy in copies_concerned(receipt, copies) if copy.confirmed < receipt.seq]


def copies_concerned(receipt: Receipt, copies: Sequence[Copy]) -> list[Copy]:
    return [copy for copy in copies if copy.registered_at <= receipt.requested_at]
