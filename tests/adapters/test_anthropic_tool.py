import asyncio

import pytest
from anthropic import Anthropic
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from tests.support.model_server import anthropic_message, model_server
from unremember.adapters.anthropic import AsyncUnrememberMemoryTool, UnrememberMemoryTool
from unremember.adapters.anthropic.files import checked_path


@pytest.fixture
def tool(tenant):
    return UnrememberMemoryTool(tenant.client(), subject="ana")


def create(path, text="Likes tea\n"):
    return {"command": "create", "path": path, "file_text": text}


def view(path, **more):
    return {"command": "view", "path": path, **more}


def outcome(tool, command):
    try:
        answer = tool.call(command)
    except ToolError:
        return "error"
    if "directories" in answer:
        return sorted(line.partition("\t")[2] for line in answer.splitlines()[1:])
    return answer if command["command"] == "view" else "done"


def test_it_does_what_the_sdks_own_tool_does_on_a_disk(tool, tmp_path):
    notes = "/memories/a/notes.md"
    commands = [
        *(view("/memories"), create(notes, "one\ntwo\ntwo\n"), create(notes), create("/memories/ab", "")),
        *(
            create("/memories/a/b/c/deep.md"),
            create("/memories/.hidden"),
            create("/memories/ab/inside"),
            view("/memories"),
        ),
        *({"command": "str_replace", "path": notes, "old_str": old, "new_str": "1"} for old in ("one", "two", "six")),
        *({"command": "insert", "path": notes, "insert_line": line, "insert_text": "new"} for line in (1, 99)),
        *(view(notes), view(notes, view_range=[2, 3]), view("/memories/ab"), view("/memories/none")),
        *(
            {"command": "rename", "old_path": "/memories/a", "new_path": f"/memories/{new}"}
            for new in ("ab", "a/x", "z")
        ),
        *(view("/memories/z"), view("/memories/z/notes.md")),
        *({"command": "delete", "path": path} for path in ("/memories/z", "/memories/z", "/memories")),
        view("/memories"),
    ]
    theirs = BetaLocalFilesystemMemoryTool(str(tmp_path))

    for command in commands:
        assert outcome(tool, command) == outcome(theirs, command), command


@pytest.mark.parametrize(
    "path",
    [
        "/memories/../x",
        "/memories-x/y",
        "memories/x",
        "/x",
        "",
        "/memories/%2e%2e/x",
        "/memories/a\\b",
        "/memories/a\0",
        "/memories/" + "x" * 600,
    ],
)
def test_a_path_outside_the_folder_is_refused(path):
    with pytest.raises(ValueError, match="A path must"):
        checked_path(path)


@pytest.mark.parametrize(
    "command",
    [
        {},
        "view",
        {"command": "chmod"},
        {"command": "create", "path": "/memories/x"},
        view(7),
        create("/memories/x", "a\0"),
        create("/memories/x", "my password is hunter22x"),
    ],
)
def test_a_wrong_command_goes_back_to_the_model_as_an_error(memory, command):
    with pytest.raises(ToolError):
        asyncio.run(AsyncUnrememberMemoryTool(memory, subject="ana").call(command))


def test_editing_or_renaming_a_file_keeps_its_deadline(tool, memory):
    tool.call(create("/memories/a"))
    (before,) = memory.list(subject="ana")

    tool.call({"command": "insert", "path": "/memories/a", "insert_line": 0, "insert_text": "Has a dog"})
    tool.call({"command": "rename", "old_path": "/memories/a", "new_path": "/memories/b"})

    assert [(each.key, each.expires_at) for each in memory.list(subject="ana")] == [("/memories/b", before.expires_at)]


def test_the_sdks_runner_stores_a_file_that_only_its_person_has_and_erasure_reaches(tool, memory):
    use = {"type": "tool_use", "id": "u", "name": "memory", "input": create("/memories/notes.md")}
    with model_server(anthropic_message([use]), anthropic_message("Noted")) as (url, requests):
        messages = [{"role": "user", "content": "I like tea"}]
        claude = Anthropic(base_url=url, api_key="none")
        claude.beta.messages.tool_runner(model="m", max_tokens=99, tools=[tool], messages=messages).until_done()

    assert "created" in str(requests[1]["messages"][-1])
    assert "Likes tea" in tool.call(view("/memories/notes.md"))
    assert outcome(UnrememberMemoryTool(memory, subject="bo"), view("/memories")) == ["/memories"]
    assert memory.erase("ana").count == 1
    assert outcome(tool, view("/memories/notes.md")) == "error"
