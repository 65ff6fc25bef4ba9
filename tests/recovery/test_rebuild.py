"""Kafka is the truth: whatever Postgres holds or has lost, catching up gives the same state."""

from contextlib import ExitStack, closing

import pytest

from tests.recovery.disasters import another_database, command, watched
from tests.support.stack import without
from tests.support.waiting import eventually
from unremember.engine.catching_up import catch_up
from unremember.events import topics
from unremember.events.facts import Body
from unremember.log.follower import read_deployment
from unremember.model.errors import Unavailable
from unremember.recovery.rebuilding import rebuild
from unremember.store import layout
from unremember.store.database import column, connect, value


def work(memory):
    """Every kind of change, with a pause after each."""
    fact = memory.remember("Prefers email", subject="ana", key="contact")
    memory.remember("Write to her", subject="ana", derived_from=[fact.id])
    secret = memory.remember("Codename teal-heron", subject="ana")
    memory.remember("Summary of the codename", subject="ana", derived_from=[secret.id])
    shared = memory.remember("The office closes at six")
    memory.remember("Evidence", subject="cy")
    memory.state.put("plan", "north")
    yield
    memory.remember("Prefers phone", subject="ana", key="contact")
    memory.correct(shared.id, "The office closes at five", purge_old=True)
    hold = memory.hold(subject="cy", case="suit-1")
    receipt = memory.erase("cy")
    yield
    memory.forget(secret.id)
    memory.forget(shared.id)
    memory.state.put("plan", "south")
    memory.release(hold.id)
    eventually(lambda: memory.receipt(receipt.id).stage != "hidden", 60)
    yield
    memory.readmit("cy")
    memory.remember("Is back", subject="cy")
    memory.hold(subject="cy", case="suit-2")
    memory.forget(subject="cy")


def answers(memory):
    return [
        memory.recall("how do we reach her?", subject="ana"),
        list(memory.list(subject="ana", status="stale")),
        list(memory.list(all_subjects=True)),
        memory.state.get("plan"),
        memory.holds(),
        memory.policies(),
        [(each.id, each.count, each.held) for each in memory.receipts()],
    ]


def test_a_rebuild_gives_the_same_answers_and_never_serves_the_forgotten(stack, memory):
    list(work(memory))
    bystander, gone = (memory.remember(text, subject="bo") for text in ("Keeps bees", "Keeps a ledger of debts"))
    memory.forget(gone.id)
    before = answers(memory)
    assert all(before)

    with closing(connect(stack.settings())) as db, watched(memory, gone, bystander):
        instance = layout.standing(db).instance
        command(stack, "rebuild")
        assert layout.standing(db).instance != instance
        assert answers(memory) == before
    stack.wait_ready()


@pytest.mark.long
def test_a_rebuild_without_a_gate_says_so_and_finishes_when_one_starts(stack, memory):
    fact = memory.remember("Keeps bees")

    with without(stack, "gate"), pytest.raises(Unavailable, match="No gate is running"):
        rebuild(stack.settings(), lambda *_: None, patience=0)

    assert memory.get(fact.id) == fact


def caught_up(stack, dsn, tenant):
    """Every row of the tenant's, after catching up. A ledger row's rank only orders the work that is left."""
    settings = stack.settings().model_copy(update={"postgres": dsn})
    with closing(connect(settings)) as db:
        catch_up(settings, db, read_deployment(settings), topics.partition_of(tenant, settings.partitions))
        tables = column(
            db,
            """SELECT table_name FROM information_schema.columns
               WHERE table_schema = 'unremember' AND column_name = 'tenant'""",
        )
        rows = "SELECT (to_jsonb(t) - 'rank')::text FROM {} t WHERE tenant = %(tenant)s ORDER BY 1"
        edges = value(db, "SELECT array_agg(l::text ORDER BY l) FROM lineage l")
        return {table: column(db, rows.format(table), {"tenant": tenant}) for table in tables} | {"lineage": edges}


def test_catching_up_from_any_earlier_snapshot_over_compacted_topics_gives_the_same_state(stack, tenant):
    with ExitStack() as databases:
        snapshots = [databases.enter_context(another_database(stack))]
        for _ in work(tenant.admin):
            caught_up(stack, snapshots[-1], tenant.name)
            snapshots.append(databases.enter_context(another_database(stack, like=snapshots[-1])))
        snapshots[-1] = databases.enter_context(another_database(stack))
        command(stack, "scrub")
        assert not any("teal-heron" in each.content for each in tenant.facts(topics.RECORDS) if isinstance(each, Body))

        with without(stack, "janitor"):
            tenant.audit()
            *earlier, afresh = (caught_up(stack, each, tenant.name) for each in snapshots)

    assert earlier == [afresh] * 3
    filled = {table for table, rows in afresh.items() if rows}
    assert filled >= {"memories", "bodies", "revoked", "tombstones", "remnants", "lineage"}
