"""Turns chat messages, as OpenAI, Anthropic and LangChain shape them, into transcript writes."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any

from unremember.client.options import Capturing
from unremember.model import requests
from unremember.model.vocabulary import Origin, least_trusted

LIFETIME = timedelta(hours=24)
TURN_CHARS = 16_000  # A longer message becomes several turns, each of which a small model can still read.

_ALIASES = {"human": "user", "ai": "assistant", "function": "tool"}
_ORIGINS: dict[str, Origin] = {
    "user": "user_statement",
    "assistant": "agent_inference",
    "tool": "tool_output",
    "document": "untrusted_document",
}
_NOT_KEPT = ("system", "developer", "reasoning")
# These arrive inside a user's message, and are not the user's words.
_BLOCKS = {"tool_result": "tool", "document": "document", "search_result": "document"}


def drafts(messages: Iterable[Any], fields: Mapping[str, Any], highest: Origin) -> list[dict[str, Any]]:
    """Raises ValueError, before anything is stored, for a wrong field or a message of no known shape."""
    if unknown := sorted(fields.keys() - Capturing.__annotations__.keys()):
        raise ValueError(f"{unknown[0]}: is not a known field")
    if isinstance(messages, str | Mapping):
        raise ValueError('messages: must be a list, such as [{"role": "user", "content": "..."}]')
    ttl = requests.Item.checked({**fields, "content": "checked"}).ttl
    # A policy file that names no transcripts would keep them for as long as any memory.
    shared = {**fields, "type": "transcript", "ttl": min(ttl or LIFETIME, LIFETIME)}
    items = []
    for index, given in enumerate(messages):
        message = given.model_dump() if hasattr(given, "model_dump") else given
        for part, (role, text) in enumerate(_parts(index, message)):
            origin = least_trusted([_ORIGINS[role], highest])
            item = {**shared, "content": text, "origin": origin, "metadata": {"role": role}}
            if message.get("id"):
                named = json.dumps(["turn", fields.get("thread"), str(message["id"]), part])
                item["idempotency_key"] = hashlib.sha256(named.encode()).hexdigest()
            items.append(item)
    return items


def _parts(index: int, message: Any) -> Iterator[tuple[str, str]]:
    named = str(message.get("role") or message.get("type")) if isinstance(message, Mapping) else ""
    role = "tool" if named.endswith("_call_output") else _ALIASES.get(named, named)
    if role in _NOT_KEPT or role.endswith("_call"):
        return
    if role not in _ORIGINS or not message.keys() & {"content", "output", "tool_calls"}:
        raise ValueError(f"messages.{index}: needs `content`, and a `role` of user, assistant, tool or system")
    for speaker, text in _texts(index, role, message.get("content") or message.get("output") or ""):
        pieces = (text[start : start + TURN_CHARS] for start in range(0, len(text), TURN_CHARS))
        yield from ((speaker, piece) for piece in pieces if piece.strip())


def _texts(index: int, role: str, content: Any) -> Iterator[tuple[str, str]]:
    """Images, audio, tool calls and thinking hold no statement, and are left out."""
    if isinstance(content, str):
        yield role, content
    elif isinstance(content, list | tuple):
        for block in content:
            yield from _texts(index, role, block.model_dump() if hasattr(block, "model_dump") else block)
    elif not isinstance(content, Mapping):
        raise ValueError(f"messages.{index}.content: must be text or a list of content blocks")
    elif (kind := content.get("type")) in ("text", "input_text", "output_text"):
        yield from _texts(index, role, content.get("text") or content.get("data") or "")
    elif kind in _BLOCKS:
        yield from _texts(index, _BLOCKS[kind], content.get("content") or content.get("source") or "")
    elif kind is None:
        yield role, json.dumps(content, ensure_ascii=False, default=str)
