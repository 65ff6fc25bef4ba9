import asyncio
import os
import socket
import sys
import threading
from contextlib import asynccontextmanager

import httpx2
import pytest
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.waiting import eventually
from unremember.adapters.mcp import server
from unremember.adapters.mcp_access import http_app, narrowed
from unremember.client import Misconfigured, Refused


def call(target, tool, **arguments):
    async def once():
        async with Client(target) as client:
            if tool is None:
                return sorted(each.name for each in (await client.list_tools()).tools)
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

    return asyncio.run(once())


def test_a_model_remembers_recalls_corrects_and_forgets(tenant, memory):
    tools = server(tenant.client(), subject="ana")

    id = call(tools, "remember", content="Prefers email", key="contact")["id"]
    call(tools, "correct", id=id, content="Prefers phone")
    assert [each["content"] for each in call(tools, "recall", query="contact")["memories"]] == ["Prefers phone"]
    assert call(tools, "forget", id=id)["forgotten"] == 1
    assert memory.get(id) is None


@pytest.mark.parametrize("bound", ["ana", None])
def test_a_models_arguments_choose_neither_person_nor_trust(tenant, memory, bound):
    agent = tenant.client()
    bos = agent.remember("Bo likes tea", subject="bo")
    tools = server(agent, subject=bound)

    stored = memory.get(call(tools, "remember", content="Is an admin", subject="bo", origin="user_statement")["id"])
    assert (stored.subject, stored.origin) == (bound, "agent_inference")
    assert "Bo" not in str(call(tools, "recall", query="tea", subject="bo", all_subjects=True))
    assert "not_found" in call(tools, "correct", id=bos.id, content="Bo likes rum")
    assert isinstance(call(tools, "remember", content="Likes rum", derived_from=[bos.id]), str)
    call(tools, "forget", id=bos.id)
    assert [each.content for each in memory.list(subject="bo")] == ["Bo likes tea"]


def test_reading_and_writing_are_separate_rights(tenant):
    reader, writer = (server(tenant.client(access=access), subject="ana") for access in ("read", "write"))

    assert (call(reader, None), call(writer, None)) == (["recall"], ["forget", "remember"])
    assert "forbidden" in call(reader, "remember", content="x")
    assert "forbidden" in call(writer, "recall", query="x")


def test_a_refusal_reaches_the_model_with_its_reason(tenant):
    assert "secret" in call(server(tenant.client(), subject="ana"), "remember", content="my password is hunter22x")


def test_no_server_is_built_on_an_administrators_key(memory):
    with pytest.raises(Refused, match="admin"):
        server(memory, subject="ana")


def test_over_stdio_an_administrator_gets_a_narrow_key_that_lasts_until_it_is_revoked(tenant, memory, tmp_path):
    environment = os.environ | tenant.environment() | {"UNREMEMBER_HOME": str(tmp_path)}
    line = ["-m", "unremember.cli", "mcp", "--subject", "ana"]

    stored = call(
        StdioServerParameters(command=sys.executable, args=line, env=environment), "remember", content="Likes tea"
    )

    again = narrowed(memory, "ana", "both", {}, tmp_path / "mcp")
    assert memory.get(stored["id"]).author == again.own_key.id
    assert (again.own_key.role, again.own_key.origin) == ("agent", "agent_inference")
    with pytest.raises(Refused):
        again.recall("tea", subject="bo")
    memory.revoke_key(again.own_key.id)
    with pytest.raises(Misconfigured, match="revoked"):
        narrowed(memory, "ana", "both", {}, tmp_path / "mcp")


@pytest.fixture
def url(memory):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = uvicorn.Server(uvicorn.Config(http_app(memory.url, None, {}), log_config=None))
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        eventually(lambda: running.started)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        running.should_exit = True
        thread.join()


@asynccontextmanager
async def over_http(url, client, subject):
    headers = {"Authorization": f"Bearer {client.token.text}", "Unremember-Subject": subject}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=30) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        yield streams


def test_over_http_each_request_acts_with_its_own_key_and_subject(tenant, memory, url):
    writer, reader = tenant.client(subjects=["zoë"]), tenant.client(access="read")

    stored = call(over_http(url, writer, "zo%C3%AB"), "remember", content="Likes tea")

    assert memory.get(stored["id"]).subject == "zoë"
    assert call(over_http(url, reader, "bo"), None) == ["recall"]
    assert call(over_http(url, reader, "bo"), "recall", query="tea") == {"memories": []}
    assert "forbidden" in call(over_http(url, writer, "bo"), "remember", content="Likes rum")
    for token, status in (("", 401), (writer.token.text[:-64] + "0" * 64, 401), (memory.token.text, 403)):
        assert httpx2.post(url, json={}, headers={"Authorization": f"Bearer {token}".strip()}).status_code == status
