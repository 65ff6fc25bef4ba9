"""Callers that wait for the gate look into Postgres only when there is something for them."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.waiting import eventually
from unremember.events import topics
from unremember.model.keyring import Keyring
from unremember.store.snapshots import Commits


def test_a_waiter_is_woken_by_its_own_answer_and_by_no_other(stack, tenant, memory):
    settings = stack.settings()
    commits, partition = Commits(settings), topics.partition_of(tenant.name, settings.partitions)
    id = Keyring.load(settings.keyring).marker(tenant.name).request(memory.token.credential, None, "awaited")
    seen = eventually(lambda: memory.remember("Is anybody listening?") and commits.counts[partition])

    with ThreadPoolExecutor(1) as thread:
        waiter = thread.submit(commits.wait, partition, seen, 60, {id})
        for text in ("Somebody else's", "And another"):
            memory.remember(text)
        assert not waiter.done()

        assert memory.remember("Mine", idempotency_key="awaited").id == id
        assert waiter.result(30) > seen
