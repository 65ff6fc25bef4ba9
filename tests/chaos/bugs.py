"""Runs `unremember` with a bug planted, to show that the checker sees it: `python -m tests.chaos.bugs KIND ...`."""

import sys

from msgspec.structs import replace

from unremember.cli.main import main


def lost():
    """A forget takes a bystander along."""
    from unremember.store import lineage
    from unremember.store.database import column

    closure = lineage.closure
    oldest = "SELECT id FROM memories WHERE tenant = %(tenant)s ORDER BY seq LIMIT 1"
    lineage.closure = lambda db, tenant, ids: closure(db, tenant, [*ids, *column(db, oldest, {"tenant": tenant})])


def doubled():
    """The gateway sends each write again, under another request id."""
    from unremember.gateway.handlers import writing

    submit = writing.submit

    def twice(call, writes, timeout):
        submit(call, [replace(write, request_id=f"{write.request_id}-again") for write in writes], timeout)
        return submit(call, writes, timeout)

    writing.submit = twice


def phantom():
    """The gateway reports a stored write as refused."""
    from unremember.gateway.handlers import writing

    outcome = writing._outcome

    def denied(call, write, entry, *others):
        return outcome(
            call, write, replace(entry, reason="invalid") if entry and entry.seq % 7 == 0 else entry, *others
        )

    writing._outcome = denied


def resurrected():
    """A forget does not cascade."""
    from unremember.store import lineage

    closure = lineage.closure
    lineage.closure = lambda db, tenant, ids: [each for each in closure(db, tenant, ids) if each.id in ids]


def crossed():
    """A read is not held to its subject."""
    from unremember.rules import rights

    rights.scopes_to_search = lambda *_, **__: None


def unaudited():
    """Reads leave no entry."""
    from unremember.gateway.call import Call

    Call.begin_note = lambda self, *_, **__: self.release


def rebuilt():
    """Some memories reach Postgres and not Kafka."""
    from unremember.events.facts import State
    from unremember.log.transactions import Transactions

    commit = Transactions.commit
    Transactions.commit = lambda self, facts, *others: commit(
        self, [each for each in facts if not (isinstance(each[0], State) and each[0].seq % 5 == 0)], *others
    )


BUGS = {bug.__name__: bug for bug in (lost, doubled, phantom, resurrected, crossed, unaudited, rebuilt)}

if __name__ == "__main__":
    BUGS[sys.argv.pop(1)]()
    main()
