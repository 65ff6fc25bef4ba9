"""Logs a model call as a memory derived from its context, so that forgetting one of those reaches the log too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from unremember.adapters.escaping import escape
from unremember.adapters.values import Whose, named
from unremember.client import AsyncMemory, Memory, Record
from unremember.client.asynchronous import synchronous
from unremember.client.threads import in_thread
from unremember.model import limits
from unremember.model.content import as_text
from unremember.model.results import PackedContext


def log_prompt(
    memory: Memory,
    prompt: str | Sequence[Mapping[str, Any]],
    completion: Any,
    *,
    context: PackedContext | Iterable[Record | str],
    subject: str | None = None,
    shared: bool = False,
    model: str | None = None,
    **fields: Any,
) -> Record:
    """`context` is what `context` or `recall` gave, or ids. Takes the fields of `remember`.

    Raises Refused, and keeps nothing, if one of those memories has been forgotten meanwhile. A log that is too long
    for one memory is cut into parts, of which the first is returned and the others are derived from it.
    """
    whose = Whose[str](subject, shared).of("")
    if isinstance(context, str):
        raise ValueError("context: must be what `context` or `recall` gave, or a list of ids")
    given = context.ids if isinstance(context, PackedContext) else context
    ids = [each if isinstance(each, str) else each.id for each in given]
    content = escape(to_jsonable_python({"prompt": prompt, "completion": completion}))
    text, size = as_text(content), limits.CONTENT_CHARS
    parts = [content] if len(text) <= size else [text[start : start + size] for start in range(0, len(text), size)]

    def item(index: int, sources: list[str]) -> dict[str, Any]:
        labels = ({"model": model} if model else {}) | ({"part": index + 1, "of": len(parts)} if len(parts) > 1 else {})
        lineage = {"derived_from": sources, "derivation": "referenced" if sources else None}
        own = {"content": parts[index], "type": "provenance_log", "metadata": fields.get("metadata", {}) | labels}
        again = {"idempotency_key": f"{fields['idempotency_key']}/{index}"} if "idempotency_key" in fields else {}
        return {**fields, **named(whose), "shared": shared, **lineage, **own, **again}

    first = memory.remember(**item(0, ids))
    for outcome in memory.remember_many(item(index, [first.id]) for index in range(1, len(parts))):
        if isinstance(outcome, Exception):
            memory.forget(first.id, tombstone=False)
            raise outcome
    return first


async def alog_prompt(memory: Memory | AsyncMemory, prompt: Any, completion: Any, **fields: Any) -> Record:
    return await in_thread(lambda: log_prompt(synchronous(memory), prompt, completion, **fields))
