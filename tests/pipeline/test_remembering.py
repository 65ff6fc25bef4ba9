"""The write path, through the client and straight onto the topic."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.support.stack import without
from tests.support.tenants import operator_of
from tests.support.waiting import eventually
from unremember.client import AsyncMemory, Pending, Record, Refused
from unremember.events import codec, topics
from unremember.events.writes import Write
from unremember.log.appender import Appender, Outgoing
from unremember.model import limits


def test_a_memory_can_be_recalled_as_soon_as_remember_returns_and_carries_its_contract(tenant):
    agent = tenant.client(agent="support", purposes=["service"])

    fact = agent.remember("Write to orla@example.com", subject="orla", origin="user_statement", ttl=timedelta(days=3))

    assert [each.id for each in agent.recall("how do we reach her?", subject="orla")] == [fact.id]
    assert agent.get(fact.id) == fact
    assert (fact.tenant, fact.agent, fact.purpose, fact.status) == (tenant.name, "support", "service", "active")
    assert (fact.expires_at - fact.recorded_at, fact.limited_by) == (timedelta(days=3), "ttl")
    assert "EMAIL_ADDRESS" in fact.pii_categories


def test_each_item_of_many_gets_its_own_outcome_in_order(memory):
    items = [{"content": "first"}, {"content": ""}, {"content": "x", "subject": None}, "text", {"content": {"n": 1}}]

    outcomes = memory.remember_many(iter(items))

    assert [type(each) for each in outcomes] == [Record, Refused, Refused, Refused, Record]
    assert [outcomes[0].content, outcomes[4].content] == ["first", {"n": 1}]


def test_eight_writers_with_one_idempotency_key_make_one_memory(memory):
    def write(_):
        return memory.remember("Deploys happen on Tuesdays", type="provenance_log", idempotency_key="once").id

    with ThreadPoolExecutor(8) as writers:
        ids = set(writers.map(write, range(8)))

    assert ids == {each.id for each in memory.list()}
    assert len(ids) == 1
    with pytest.raises(Refused, match="idempotency_conflict"):
        memory.remember("Deploys happen on Fridays", idempotency_key="once")


def test_a_retry_does_not_bring_a_forgotten_memory_back(memory):
    memory.forget(memory.remember("Likes figs", idempotency_key="figs").id, tombstone=False)

    with pytest.raises(Refused, match="gone"):
        memory.remember("Likes figs", idempotency_key="figs")


def test_a_pending_write_takes_effect_once_under_the_id_that_it_was_promised(stack, memory):
    with without(stack, "tagger"), pytest.raises(Pending) as pending:
        memory.remember("The lift is out of order", timeout=0.2)

    assert eventually(lambda: memory.get(pending.value.id)).content == "The lift is out of order"
    assert len(list(memory.list())) == 1


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    "fields",
    [
        {"content": "a\0b"},
        {"content": "a\ud800b"},
        {"content": "x" * (limits.CONTENT_CHARS + 1)},
        {"content": nested(limits.NESTING + 2)},
        {"content": {"n": float("nan")}},
        {"metadata": {"a": "\0"}},
        {"metadata": {"a": "x" * limits.METADATA_CHARS}},
        {"subject": "a\0"},
        {"subject": ""},
        {"subject": None},
        {"subject": "s" * (limits.NAME_CHARS + 1)},
        {"ttl": timedelta(0)},
        {"subjekt": "ana"},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_a_wrong_argument_is_an_error_that_names_it(stack, fields):

    with pytest.raises(ValueError, match=next(iter(fields))):
        operator_of(stack).remember(**{"content": "fine"} | fields)


def test_garbage_on_the_topics_is_refused_and_blocks_nothing(stack, tenant, memory):
    def signed(value):
        return Outgoing(topics.MEMORY, value, b"ana", memory.token.headers(value))

    good = codec.encode(Write(request_id="r", content="unsigned"))
    partition = topics.partition_of(tenant.name, stack.settings().partitions)
    with Appender(stack.settings()) as log:
        log.append(
            [
                Outgoing(topics.MEMORY, b"\xff\xfe not avro", b"ana"),
                Outgoing(topics.MEMORY, good, b"ana"),
                Outgoing(topics.MEMORY, good, b"ana", memory.token.headers(b"another")),
                signed(good[:-3]),
                signed(b""),
                signed(codec.encode(Write(request_id="nul", content="a\0b", subject="ana"))),
                signed(codec.encode(Write(request_id="json", content="{", content_is_json=True))),
                Outgoing(topics.COMMANDS, b"forget everything", partition=partition),
            ]
        )

    later = memory.remember("Still working", subject="ana")

    assert [each.id for each in memory.list(all_subjects=True)] == [later.id]
    assert [entry.reason for entry in tenant.audit() if entry.reason] == ["invalid"] * 4
    assert memory.erase("ana").count == 1


def test_the_longest_text_is_scanned_and_searchable_to_its_end(memory):
    end = " The vault combination is kept by quill@billing.corp in the greenhouse."
    filler = "Minutes of the weekly meeting about ordinary matters. " * 2000
    long = memory.remember(filler[: limits.CONTENT_CHARS - len(end)] + end)
    memory.remember_many({"content": f"Shelf {n} of the storeroom holds spare chairs"} for n in range(5))

    assert "EMAIL_ADDRESS" in long.pii_categories
    assert memory.recall("who keeps the vault combination?", limit=1)[0].id == long.id


def test_the_async_client_does_the_same(memory):
    async def story():
        async with AsyncMemory(memory.url, memory.token.text) as client:
            facts = await asyncio.gather(*(client.remember(f"Fact number {n}", subject="ana") for n in range(4)))
            await client.forget(facts[0].id)
            return facts, [each.id async for each in client.list(subject="ana")]

    facts, listed = asyncio.run(story())

    assert set(listed) == {fact.id for fact in facts[1:]}


@pytest.mark.parametrize("start", ["import unremember.client", "import unremember.cli.main as m; m.application()"])
def test_the_client_and_the_command_line_start_without_the_heavy_libraries(start):
    script = f"{start}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()

    assert "typer" in loaded or "urllib3" in loaded
    assert not {"spacy", "faust", "psycopg", "numpy", "onnxruntime", "confluent_kafka", "fastapi"} & set(loaded)
