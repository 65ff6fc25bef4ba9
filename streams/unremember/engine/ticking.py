"""A tick: a bounded part of what has fallen due for one tenant."""

from unremember.engine import policy_change, purging
from unremember.engine.step import Step
from unremember.events import topics
from unremember.events.commands import Pad, Tick
from unremember.events.facts import Padding, Tombstone
from unremember.events.governance import Receipt
from unremember.model.clock import SECOND
from unremember.store import governance, ledger, lineage

SIGN_EVERY = 5 * SECOND
_EXPIRIES = 20_000


def tick(step: Step, command: Tick) -> None:
    tenant, now = command.tenant, step.now
    if command.archived or command.discarded:
        for work, ids in (("archive", command.archived), ("discard", command.discarded)):
            purging.purge(step, tenant, [each for each in ledger.among(step.db, tenant, ids, now) if each.work == work])
        return
    due = {"tenant": tenant, "now": now}
    step.sign(tenant, unless_since=now if command.sign else now - SIGN_EVERY)
    backlog = ledger.next_to(step.db, "purge", tenant, now, purging.CHUNK)
    purging.purge(step, tenant, backlog)
    if len(backlog) > purging.CHUNK // 2:
        return  # Looking for more passes over all that has expired and waits, which each chunk must not do again.
    # Reads have excluded these since their deadline. Descendants have the same one or an earlier one.
    purging.hide(step, command, lineage.reached(step.db, ledger.EXPIRED, due, _EXPIRIES), "expiry")
    archives = lineage.reached(step.db, ledger.ARCHIVES_EXPIRED, due, _EXPIRIES)
    purging.hide(step, command, archives, "archive_expiry", tombstone=False)
    if revised := lineage.reached(step.db, ledger.OLD_REVISIONS, due, purging.CHUNK):
        purging.old_revisions(step, tenant, [each.id for each in revised])
    policy_change.go_on(step, command)
    for kind, deadline in ((Tombstone, "until"), (Receipt, "expires_at")):
        step.emit(*(kind.removal(tenant, id) for id in governance.lapsed(step.db, kind, tenant, deadline, now)))


def pad(step: Step, command: Pad) -> None:
    for name in command.topics:
        if name in (topics.RECORDS.name, topics.shared(command.tenant).name):
            step.emit(Padding(tenant=command.tenant, id=command.token, shared=name != topics.RECORDS.name))
