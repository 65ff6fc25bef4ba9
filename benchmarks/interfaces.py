"""Each feature through each interface that has it, for a person with few memories and for one with many."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import mcp
import urllib3
from anyio.from_thread import start_blocking_portal

from benchmarks import locomo
from benchmarks.figures import Figure, seconds
from benchmarks.seeding import new_tenant, seed
from unremember.client import Memory
from unremember.events.writes import Write
from unremember.local.stack import LocalStack

_FEW, _MANY = 100, 10_000
_CLI = [sys.executable, "-m", "unremember.cli"]
_PATIENCE = 1.0  # Seconds after which a feature is not timed again.
_PAGED = ("list", "export")


class Feature(NamedTuple):
    name: str  # Of its operation, its method, its command and its tool.
    fields: Callable[[], dict[str, Any]]  # For one call. The first is the command's argument, if it takes one.
    label: str = ""


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    turns = [turn.text for each in locomo.load(data / "locomo") for turn in each.turns]
    for size, length in ((_FEW, 120), (max(_FEW + 1, int(_MANY * scale)), 60_000)):
        admin, subject = new_tenant(stack), "ana"
        agent = Memory(admin.url, admin.create_key().token)
        writes = (
            Write(request_id=str(n), content=f"{text} {n}", subject=subject, metadata=json.dumps({"n": n % 10}))
            for n, text in enumerate(islice(cycle(turns), size))
        )
        ids = seed(stack, agent, writes)
        with ExitStack() as opened:
            folder = opened.enter_context(tempfile.TemporaryDirectory())
            interfaces = {
                "Client": partial(_by_client, admin),
                "HTTP": partial(_by_http, admin, urllib3.PoolManager(headers=admin.headers)),
                "CLI": partial(_by_command, admin, folder),
                "MCP": opened.enter_context(_Mcp(agent, subject)),
            }
            for feature in _features(admin, subject, ids, " ".join(turns)[:length]):
                for interface, call in interfaces.items():
                    if interface != "MCP" or (feature.name in _Mcp.TOOLS and not feature.label):
                        work = f"{feature.name}{feature.label}, {size:,} memories"
                        yield Figure(work, _median_ms(partial(call, feature.name), feature.fields), "ms", interface)


def _features(admin: Memory, subject: str, ids: list[str], text: str) -> list[Feature]:
    fresh, numbers, theirs = iter(ids[1:]), count(), {"subject": subject}
    question, receipt = {"query": "What did she say about her last trip?", **theirs}, admin.forget(ids.pop()).id
    return [
        Feature("recall", lambda: question),
        Feature("recall", lambda: question | {"where": {"n": {"gte": 5}}}, " with `where`"),
        Feature("context", lambda: question),
        Feature("get", lambda: {"id": ids[0]}),
        Feature("explain", lambda: {"id": ids[0]}),
        Feature("recheck", lambda: {"ids": ids}, " of all"),
        Feature("list", lambda: theirs, " of all"),
        Feature("export", lambda: theirs),
        Feature("find", lambda: {"identifier": subject}),
        Feature("access", lambda: theirs),
        Feature("erase", lambda: theirs | {"dry_run": True}, ", preview"),
        Feature("receipt", lambda: {"id": receipt}),
        Feature("remember", lambda: {"content": f"{next(numbers)} {text}", **theirs}),
        Feature("correct", lambda: {"id": ids[0], "content": f"{next(numbers)} {text}"}),
        Feature("renew", lambda: {"id": ids[0]}),
        Feature("forget", lambda: {"ids": [next(fresh)]}),
    ]


def _median_ms(call: Callable[[dict[str, Any]], object], fields: Callable[[], dict[str, Any]]) -> float:
    times: list[float] = []
    while len(times) < 15 and (sum(times) < _PATIENCE or (len(times) < 3 and sum(times) < 4 * _PATIENCE)):
        times.append(seconds(partial(call, fields())))
    return 1000 * median(times)


def _by_client(memory: Memory, name: str, fields: dict[str, Any]) -> None:
    result = getattr(memory, name)(**fields)
    if name in _PAGED:
        list(result)


def _by_http(memory: Memory, http: urllib3.PoolManager, name: str, fields: dict[str, Any]) -> None:
    while True:
        response = http.request(
            "POST", f"{memory.url}/v1/{name}", json=fields | {"limit": 1000} if name in _PAGED else fields
        )
        assert response.status == 200, response.data
        answer = response.json()
        if name not in _PAGED or answer["next"] is None:
            return
        fields = fields | {"after": answer["next"]}


def _environment(memory: Memory) -> dict[str, str]:
    return os.environ | {"UNREMEMBER_URL": memory.url, "UNREMEMBER_TOKEN": memory.token.text}


def _by_command(memory: Memory, folder: str, name: str, fields: dict[str, Any]) -> None:
    words = []
    for at, (field, value) in enumerate(fields.items()):
        if field == "content" or (at == 0 and name not in _PAGED):
            words += value if isinstance(value, list) else [value]
        else:
            option = f"--{field.replace('_', '-')}"
            words += [option] if value is True else [option, value if isinstance(value, str) else json.dumps(value)]
    subprocess.run([*_CLI, name, *words], env=_environment(memory), cwd=folder, check=True, capture_output=True)


class _Mcp:
    """A client of `unremember mcp`, over its standard input and output."""

    TOOLS = ("remember", "recall", "correct", "forget")

    def __init__(self, memory: Memory, subject: str) -> None:
        arguments = [*_CLI[1:], "mcp", "--subject", subject]
        self._server = mcp.StdioServerParameters(command=_CLI[0], args=arguments, env=_environment(memory))

    def __enter__(self) -> "_Mcp":
        self._opened = ExitStack()
        self._portal = self._opened.enter_context(start_blocking_portal())
        self._client = self._opened.enter_context(self._portal.wrap_async_context_manager(mcp.Client(self._server)))
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def __call__(self, name: str, fields: dict[str, Any]) -> None:
        arguments = {"id": fields["ids"][0]} if "ids" in fields else {k: v for k, v in fields.items() if k != "subject"}
        result = self._portal.call(self._client.call_tool, name, arguments)
        assert not result.is_error, result.content
