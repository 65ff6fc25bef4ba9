"""What the tests of forgetting share."""

import os
import secrets
import signal
import string
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

import pytest

from tests.support.waiting import eventually
from unremember.client import Refused
from unremember.client.producer import Producer
from unremember.engine.desk import open_desk
from unremember.store.database import connect, value


def word():
    """It occurs nowhere else."""
    return "".join(secrets.choice(string.ascii_lowercase) for _ in range(14))


def desk_of(stack, role="admin", **changes):
    return open_desk(stack.settings(role).model_copy(update=changes))


def ask(stack, query, **parameters):
    with closing(connect(stack.settings())) as db:
        return value(db, query, parameters)


def stored(stack, *memories):
    """How many of them still have text in Postgres, served or not."""
    query = "SELECT count(DISTINCT id) FROM bodies WHERE id = ANY(%(ids)s)"
    return ask(stack, query, ids=[each.id for each in memories])


def producer_of(stack, memory):
    settings = stack.settings("producer")
    return Producer(memory.token.text, kafka=settings.kafka, kafka_options=settings.kafka_options)


def expire(client, *memories):
    """Returns once their deadline has passed."""
    for each in memories:
        with suppress(Refused):  # It may be over before the answer has been read back.
            client.renew(each.id, ttl=timedelta(milliseconds=1))
    eventually(lambda: not client.recheck([each.id for each in memories]))


@contextmanager
def killing_the_gate_at(stack, table):
    """The gate gets as far as writing to this table, in the middle of a step, and is killed there."""
    waiting = "SELECT true FROM pg_locks WHERE relation = %(table)s::regclass AND NOT granted"
    with closing(connect(stack.settings())) as db, db.transaction():
        db.execute(f"LOCK {table} IN SHARE MODE")
        yield
        eventually(lambda: ask(stack, waiting, table=table), 120)
        os.kill(stack.status().pids["gate"], signal.SIGKILL)


def refusal(call, *arguments, **fields):
    with pytest.raises(Refused) as refused:
        call(*arguments, **fields)
    return refused.value.reason


def at_stage(memory, receipt, *stages, timeout=45):
    return eventually(lambda: (found := memory.receipt(receipt.id)).stage in stages and found, timeout)


def policy(*, retention="30 days", strategy="hard_delete", more="", others=""):
    """One policy for all that the agent `clerk` writes."""
    return f"""
policies:
  - id: tested
    memory_types: [semantic, episodic, shared_state]
    applies_to_agents: [clerk]
    retention: {retention}
    purge_strategy: {strategy}
    {more}
{others}"""
