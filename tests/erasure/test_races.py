"""Forgetting is final, whatever is queued, late or killed at the time."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks import seeding
from tests.erasure.support import ask, at_stage, killing_the_gate_at, producer_of
from tests.support.gateways import another_gateway, free_port, paused, running, status_of
from tests.support.waiting import eventually
from unremember.client import Memory, Pending, Refused
from unremember.events.writes import Write
from unremember.model import requests
from unremember.model.errors import Unavailable

_SKEWED = """
import sys
from unremember.cli.main import main
from unremember.model import clock
true, skew = clock.now, int(sys.argv.pop())
clock.now = lambda: true() + skew * clock.SECOND
main()
"""


@contextmanager
def skewed_gateway(stack, folder, seconds):
    port = free_port()
    line, url = [sys.executable, "-c", _SKEWED, "serve", str(seconds)], f"http://127.0.0.1:{port}"
    with running(line, stack.environment("gateway") | {"UNREMEMBER_PORT": str(port)}, folder / "gateway.log"):
        eventually(lambda: status_of(f"{url}/healthz") == 200, 120)
        yield url


@pytest.mark.parametrize("hours", [0, *(pytest.param(each, marks=pytest.mark.long) for each in (1, -1))])
def test_of_the_writes_queued_before_and_after_a_forget_only_the_later_exists(stack, tenant, memory, tmp_path, hours):
    """The writers' clocks say the opposite of the true order, and the forget's gateway is `hours` off."""
    now, hour = datetime.now(UTC), timedelta(hours=1)
    with ExitStack() as held:
        url = held.enter_context(skewed_gateway(stack, tmp_path, hours * 3600)) if hours else memory.url
        producer = held.enter_context(producer_of(stack, memory))
        held.enter_context(paused(stack, "tagger"))
        producer.remember("Written before", subject="ana", recorded_at=now + hour)
        producer.remember("Someone else's", subject="ben")
        receipt = Memory(url, memory.token.text).forget(subject="ana")
        producer.remember("Written after", subject="ana", recorded_at=now - hour)

    eventually(lambda: list(memory.list(subject="ana")))
    at_stage(memory, receipt, "removed")
    assert sorted(each.content for each in memory.export()) == ["Someone else's", "Written after"]
    assert [each.reason for each in tenant.audit() if each.reason] == ["forgotten"]
    assert ask(stack, "SELECT count(*) FROM cuts WHERE tenant = %(name)s", name=tenant.name) == 0


def test_what_was_queued_while_a_person_was_erased_stays_refused_after_their_readmission(stack, memory):
    with producer_of(stack, memory) as producer, paused(stack, "tagger"):
        memory.erase("ana")
        producer.remember("Written while erased", subject="ana")
        memory.readmit("ana")
        producer.remember("Written after", subject="ana")

    assert [each.content for each in eventually(lambda: list(memory.list(subject="ana")))] == ["Written after"]


@pytest.mark.long
def test_right_after_an_erasure_no_read_of_either_of_two_gateways_has_it(stack, memory, tmp_path):
    fact = memory.remember("Keeps bees", subject="ana")

    def reads(client):
        found = (client.get(fact.id), client.recheck([fact.id]), client.context("Keeps bees", subject="ana").ids)
        listed = (client.list(subject="ana"), client.recall("bees", subject="ana"), client.export())
        return [*map(bool, found), *(bool(list(each)) for each in listed)]

    with another_gateway(stack, tmp_path) as second:
        clients = (second.client(memory), memory)
        assert all(all(reads(client)) for client in clients)
        memory.erase("ana")
        assert not any(any(reads(client)) for client in clients)


@pytest.mark.long
@pytest.mark.parametrize("table", ["receipts", "tombstones"])
def test_a_gate_killed_while_it_hides_or_purges_a_growing_cascade_serves_no_descendant(stack, memory, table):
    size = 5000  # More than one step purges.
    bystander, family, writes = memory.remember("Unrelated"), [memory.remember("The root").id], []
    for number in range(size):
        item = requests.Item.checked({"content": f"Note {number}", "derived_from": [family[number // 50]]})
        writes.append(Write.of(item))
        family.append(seeding.id_of(stack, memory, writes[-1]))
    seeding.seed(stack, memory, writes)
    forgotten = threading.Event()

    def add_children():
        while not forgotten.is_set():
            with suppress(Refused, Unavailable):
                try:
                    family.append(memory.remember(f"Child {len(family)}", derived_from=family[-1:], timeout=0.3).id)
                except Pending as pending:
                    family.append(pending.id)

    def forget():
        with suppress(Unavailable):  # The request is in Kafka all the same.
            memory.forget(family[0], timeout=120)

    def decided():
        with suppress(Unavailable):
            return memory.receipts()

    with ThreadPoolExecutor(2) as pool:
        try:
            adding = pool.submit(add_children)
            eventually(lambda: len(family) > size + 2)
            with killing_the_gate_at(stack, table):
                pool.submit(forget)
            [receipt] = eventually(decided, 120)
        finally:
            forgotten.set()
        adding.result()

    stack.wait_ready()
    assert list(memory.export()) == [bystander]
    assert receipt.count > size
    at_stage(memory, receipt, "removed", timeout=200)
    assert list(memory.export()) == [bystander]
    assert ask(stack, "SELECT count(*) FROM bodies WHERE tenant = %(name)s", name=bystander.tenant) == 1
