"""What each adapter adds to the gateway calls beneath it, and how soon a put reaches a watcher."""

import asyncio
import json
import queue
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.store.base import PutOp

from benchmarks.figures import Figure, percentile, seconds
from unremember.adapters import mcp
from unremember.adapters.anthropic import UnrememberMemoryTool
from unremember.adapters.langgraph import UnrememberSaver, UnrememberStore
from unremember.adapters.openai_agents import UnrememberSession
from unremember.adapters.prompt_logs import log_prompt
from unremember.client import Memory
from unremember.local.stack import LocalStack
from unremember.model.home import CONNECTION_FILE

_LARGE = 2000


class Timed(Memory):
    """Adds up its calls, each from the encoded request to the parsed answer. The rest counts as the adapter's."""

    spent, calls = 0.0, 0

    def send(self, *arguments: Any) -> Any:
        started = time.perf_counter()
        result = super().send(*arguments)
        self.spent, self.calls = self.spent + time.perf_counter() - started, self.calls + 1
        return result


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    operator = Memory(**json.loads((stack.home / CONNECTION_FILE).read_text()))
    token, rounds = operator.create_key(tenant="adapters").token, max(3, int(100 * scale))
    memory = Timed(operator.url, token)
    with asyncio.Runner() as runner:
        for name, work in _operations(memory, runner.run).items():
            added, calls = [], memory.calls
            for number in range(rounds):
                memory.spent = 0.0
                added.append(1000 * (seconds(lambda work=work, number=number: work(number)) - memory.spent))
            yield Figure(
                f"{name}: added to {(memory.calls - calls) // rounds} call(s), median", percentile(added, 0.5), "ms"
            )
    store, calls = UnrememberStore(memory, subject="bo"), memory.calls
    store.batch([PutOp(("notes",), str(number), {"text": "Likes tea"}) for number in range(rounds)])
    yield Figure(f"LangGraph store, a batch of {rounds} puts", memory.calls - calls, "calls")
    yield from _large(memory, max(10, int(_LARGE * scale)))
    delays = list(_watched(memory, Memory(operator.url, token), rounds))
    for name, share in (("median", 0.5), ("p95", 0.95)):
        yield Figure(f"From calling put to a watcher's having it, {name}", percentile(delays, share), "ms")


def _operations(memory: Memory, run: Callable[[Any], Any]) -> dict[str, Callable[[int], object]]:
    store, saver = UnrememberStore(memory, subject="ana"), UnrememberSaver(memory, subject="ana")
    tool, session = UnrememberMemoryTool(memory, subject="ana"), UnrememberSession(memory, "chat", subject="ana")
    tools, source = mcp.server(memory, subject="ana"), memory.remember("Prefers email", subject="ana")
    thread: Any = {"configurable": {"thread_id": "chat", "checkpoint_ns": ""}}
    state = {"channel_values": {"messages": [HumanMessage("Where is my order?"), AIMessage("It has shipped.")] * 5}}
    return {
        "LangGraph store, put": lambda at: store.put(("notes",), str(at), {"text": f"Likes tea number {at}"}),
        "LangGraph store, get": lambda at: store.get(("notes",), str(at)),
        "LangGraph store, search": lambda _: store.search(("notes",), query="what does she drink?"),
        "Checkpointer, put of 10 messages": lambda _: saver.put(thread, empty_checkpoint() | state, {}, {}),
        "Checkpointer, get": lambda _: saver.get_tuple(thread),
        "Memory tool, create": lambda at: tool.call(
            {"command": "create", "path": f"/memories/{at}", "file_text": "Tea"}
        ),
        "Memory tool, view": lambda at: tool.call({"command": "view", "path": f"/memories/{at}"}),
        "Session, add": lambda _: run(session.add_items([{"role": "user", "content": "Where is my order?"}])),
        "Session, get 20": lambda _: run(session.get_items(20)),
        "MCP remember, without transport": lambda at: run(tools.call_tool("remember", {"content": f"Has {at} cats"})),
        "MCP recall, without transport": lambda _: run(tools.call_tool("recall", {"query": "pets"})),
        "Prompt log": lambda _: log_prompt(
            memory, "How do we reach her?", "By email.", context=[source], subject="ana"
        ),
    }


def _large(memory: Memory, size: int) -> Iterator[Figure]:
    """Whole calls, with many items behind them."""
    store, saver = UnrememberStore(memory, subject="cy"), UnrememberSaver(memory, subject="cy")
    tool, session = UnrememberMemoryTool(memory, subject="di"), UnrememberSession(memory, "long", subject="ed")
    texts = [f"Order {number} was sent on, and the customer asked when it would arrive." for number in range(size)]
    thread: Any = {"configurable": {"thread_id": "long", "checkpoint_ns": ""}}
    state = {"channel_values": {"messages": [HumanMessage(text) for text in texts]}}
    store.batch([PutOp(("notes", str(at % 20)), str(at), {"text": text, "n": at}) for at, text in enumerate(texts)])
    files = ({"key": f"/memories/{at % 20}/{at}", "content": text} for at, text in enumerate(texts))
    memory.remember_many(file | {"subject": "di", "replace": True} for file in files)
    asyncio.run(session.add_items([{"role": "user", "content": text} for text in texts]))
    for name, work in {
        "LangGraph store, search": lambda: store.search(("notes",), query="when will it arrive?"),
        "LangGraph store, search by a filter": lambda: store.search(("notes",), filter={"n": size - 1}),
        "LangGraph store, list of namespaces": store.list_namespaces,
        "Checkpointer, put": lambda: saver.put(thread, empty_checkpoint() | state, {}, {}),
        "Checkpointer, get": lambda: saver.get_tuple(thread),
        "Memory tool, view of the root": lambda: tool.call({"command": "view", "path": "/memories"}),
        "Session, get 20": lambda: asyncio.run(session.get_items(20)),
        "Session, get all": lambda: asyncio.run(session.get_items()),
    }.items():
        yield Figure(f"{name}, with {size:,} items", 1000 * median(seconds(work) for _ in range(5)), "ms")


def _watched(writer: Memory, reader: Memory, rounds: int) -> Iterator[float]:
    arrivals: queue.Queue[float] = queue.Queue()

    def watch() -> None:
        for _ in zip(range(rounds + 1), reader.state.watch("plan"), strict=False):
            arrivals.put(time.perf_counter())

    writer.state.put("plan", {"step": 0})
    threading.Thread(target=watch, daemon=True).start()
    arrivals.get(timeout=30)
    for step in range(1, rounds + 1):
        time.sleep(0.05)  # So that each put finds the watcher waiting, and the gate idle.
        started = time.perf_counter()
        writer.state.put("plan", {"step": step})
        yield 1000 * (arrivals.get(timeout=30) - started)
