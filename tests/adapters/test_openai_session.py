import asyncio

import pytest
from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, SQLiteSession, function_tool
from openai import AsyncOpenAI

from tests.support.model_server import chat_completion, model_server
from unremember.adapters.openai_agents import UnrememberSession
from unremember.client import Refused


@pytest.fixture
def session(tenant):
    return UnrememberSession(tenant.client(), "chat-1", subject="ana")


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def test_it_answers_as_the_sdks_own_session_does(session):
    async def story(session):
        answers = [await session.pop_item()]
        for items in (said("a", "a", "b\0"), [], said("a")):
            await session.add_items(items)
        answers += [await session.get_items(limit) for limit in (None, 0, 2, 9)]
        answers += [await session.pop_item(), await session.pop_item()]
        await session.add_items(said("b\0"))
        answers.append(await session.get_items())
        await session.clear_session()
        return [*answers, await session.get_items()]

    assert asyncio.run(story(session)) == asyncio.run(story(SQLiteSession("chat-1")))


def test_racing_pops_each_get_another_item(session):
    async def story():
        await session.add_items(said(*"abc"))
        return await asyncio.gather(*(session.pop_item() for _ in range(3)))

    assert sorted(each["content"] for each in asyncio.run(story())) == ["a", "b", "c"]


def test_a_refusal_never_leaves_a_tool_call_without_its_output(session):
    call = {"type": "function_call", "call_id": "c", "name": "lookup", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "c", "output": "my password is hunter22x"}

    with pytest.raises(Refused, match="secret"):
        asyncio.run(session.add_items([call, output]))

    assert asyncio.run(session.get_items()) == []


def test_the_runner_keeps_its_history_here_until_the_person_is_erased(session, memory):
    @function_tool
    def lookup() -> str:
        return "order 7 has shipped"

    async def story(url):
        model = OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=url, api_key="none"))
        agent = Agent(name="support", model=model, tools=[lookup])
        for text in ("Where is my order?", "Thanks"):
            await Runner.run(agent, text, session=session, run_config=RunConfig(tracing_disabled=True))

    use = {"id": "c", "type": "function", "function": {"name": "lookup", "arguments": "{}"}}
    with model_server(chat_completion(tool_calls=[use]), chat_completion("Shipped"), chat_completion("Bye")) as (
        url,
        requests,
    ):
        asyncio.run(story(url))

    history = [each["content"] for each in requests[-1]["messages"] if each.get("content")]
    assert history == ["Where is my order?", "order 7 has shipped", "Shipped", "Thanks"]
    assert memory.recall("order", subject="ana") == []
    memory.erase("ana")
    assert asyncio.run(session.get_items()) == []
