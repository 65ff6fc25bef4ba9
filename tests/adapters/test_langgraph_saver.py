import asyncio
import json
import operator
import uuid
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.conformance.capabilities import BASE_CAPABILITIES, EXTENDED_CAPABILITIES
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from unremember.adapters.langgraph import UnrememberSaver
from unremember.adapters.langgraph.packing import pack, unpack
from unremember.client import Refused
from unremember.model.content import check_json

THREAD = {"configurable": {"thread_id": "ana:1"}}


@pytest.fixture
def saver(tenant):
    return UnrememberSaver(tenant.client(), subject_from=lambda thread: thread.partition(":")[0])


def graph_of(node, saver, state=MessagesState):
    return StateGraph(state).add_node("only", node).add_edge(START, "only").compile(checkpointer=saver)


def reply(state):
    return {"messages": [AIMessage(f"Heard {len(state['messages'])}")]}


def texts(state):
    return [each.content for each in state["messages"]]


@pytest.mark.parametrize(
    "capabilities",
    [BASE_CAPABILITIES, pytest.param(EXTENDED_CAPABILITIES, marks=pytest.mark.long)],
    ids=["base", "extended"],
)
def test_it_passes_langgraphs_conformance_suite(tenant, capabilities):
    agent = tenant.client()

    @checkpointer_test(name="unremember")
    async def fresh():
        yield UnrememberSaver(agent, subject=uuid.uuid4().hex)

    async def all_at_once():
        return await asyncio.gather(*(validate(fresh, capabilities={each.value}) for each in capabilities))

    for capability, report in zip(capabilities, asyncio.run(all_at_once()), strict=True):
        result = report.results[capability.value]
        assert (result.failures, result.passed) == ([], True)


def test_a_graph_resumes_after_an_interrupt_and_is_never_recalled(saver, memory):
    graph = graph_of(lambda state: {"messages": [AIMessage(f"Refund: {interrupt('Approve?')}")]}, saver)

    graph.invoke({"messages": [HumanMessage("Refund\0 my order")]}, THREAD)
    done = asyncio.run(graph.ainvoke(Command(resume="yes"), THREAD))

    assert texts(done) == ["Refund\0 my order", "Refund: yes"]
    assert len(list(graph.get_state_history(THREAD))) == 3
    assert memory.recall("refund", subject="ana") == []


def test_erasure_reaches_checkpoints_by_subject_and_by_an_email_inside_them(saver, memory):
    graph = graph_of(reply, saver)
    threads = {name: {"configurable": {"thread_id": f"{name}:1"}} for name in ("ana", "bo", "cy")}
    for name, text in (("ana", "Hello"), ("bo", "Ask ana@example.com"), ("cy", "Hello")):
        graph.invoke({"messages": [HumanMessage(text)]}, threads[name])

    memory.erase("ana", identifiers=["ana@example.com"])

    assert saver.get_tuple(threads["ana"]) is None
    assert "ana@" not in str(list(saver.list(threads["bo"])))
    assert texts(graph.get_state(threads["cy"]).values) == ["Hello", "Heard 1"]


def test_a_secret_fails_the_run_aloud_and_the_thread_goes_on_from_before_it(saver):
    graph = graph_of(reply, saver)
    graph.invoke({"messages": [HumanMessage("Hello")]}, THREAD)

    with pytest.raises(Refused, match="secret"):
        graph.invoke({"messages": [HumanMessage("my password is hunter22x")]}, THREAD)

    assert texts(graph.invoke({"messages": [HumanMessage("Sorry")]}, THREAD)) == [
        "Hello",
        "Heard 1",
        "Sorry",
        "Heard 3",
    ]


def test_a_policy_that_redacts_secrets_lets_the_run_go_on(saver, memory):
    memory.apply_policy(
        "policies:\n- {id: pii, applies_to_agents: ['*'], retention_days: 90, purge_strategy: hard_delete,"
        " redact_pii: [SECRET]}"
    )
    graph = graph_of(reply, saver)

    graph.invoke({"messages": [HumanMessage("my password is hunter22x")]}, THREAD)

    assert texts(graph.get_state(THREAD).values) == ["my password is <SECRET>", "Heard 1"]


class Deltas(TypedDict):
    log: Annotated[list, DeltaChannel(lambda held, writes: [*held, *(item for each in writes for item in each)])]
    count: Annotated[int, operator.add]


def test_a_delta_channel_survives_pruning_and_is_never_rebuilt_from_part_of_its_history(saver, memory):
    graph = graph_of(lambda state: {"log": ["node"]}, saver, Deltas)
    for text in "ab":
        graph.invoke({"log": [text]}, THREAD)

    saver.prune(["ana:1"])
    assert graph.get_state(THREAD).values["log"] == ["a", "node", "b", "node"]

    memory.forget(next(each.id for each in memory.list(subject="ana", types=["checkpoint"]) if "/state/" in each.key))
    with pytest.raises(Refused, match="gone"):
        graph.get_state(THREAD)


_TEXT = st.text(st.sampled_from("a$\0é"), max_size=3) | st.sampled_from(["$nul", "$1"])
_LEAVES = st.one_of(
    *(st.none(), st.booleans(), st.integers(-(2**63), 2**63 - 1), st.floats(), _TEXT, st.binary(max_size=3)),
    st.sampled_from([Decimal("1.5"), datetime(2026, 1, 1, tzinfo=UTC), {1}, HumanMessage("hi\0"), [0.5] * 40]),
)
_KEYS = _TEXT | st.integers(0, 3) | st.tuples(st.integers(0, 1), _TEXT)


@settings(max_examples=150)
@given(
    st.recursive(
        _LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3), max_leaves=8
    ),
    st.integers(0, 40),
)
def test_any_state_is_storable_and_comes_back_as_the_serializer_would_give_it(value, depth):
    serde = JsonPlusSerializer()
    for level in range(depth):
        value = [value] if level % 3 else {level: value}

    content = {"writes": [[0, "channel", pack(serde, value)]]}

    check_json(content)
    stored = json.loads(json.dumps(content))["writes"][0][2]
    assert repr(unpack(serde, stored)) == repr(serde.loads_typed(serde.dumps_typed(value)))
