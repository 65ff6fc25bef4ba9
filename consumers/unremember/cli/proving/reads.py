"""Asks for memories by every way that the gateway has of giving one."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from unremember.client import Memory, Reason, Record, Refused
from unremember.model.content import as_text

PATHS = ["recall", "as_of", "context", "list", "get", "recheck", "explain", "export"]


def serving(admin: Memory, memories: Sequence[Record], word: str) -> list[str]:
    """Those of `PATHS` that give any of these memories, or any text with the word in it."""
    giving = {path for memory in memories for path in _giving(admin, memory, word)}
    return [path for path in PATHS if path in giving]


def _giving(admin: Memory, memory: Record, word: str) -> set[str]:
    whose: dict[str, Any] = {} if memory.subject is None else {"subject": memory.subject}
    question = as_text(memory.content)
    answers: dict[str, Callable[[], Iterable[object]]] = {
        "recall": lambda: admin.recall(question, **whose),
        "as_of": lambda: admin.recall(question, as_of=memory.recorded_at, **whose),
        "context": lambda: [admin.context(question, **whose)],
        "list": lambda: admin.list(**whose),
        "get": lambda: [admin.get(memory.id)],
        "recheck": lambda: admin.recheck([memory.id]),
        "explain": lambda: _explained(admin, memory.id),
        "export": lambda: admin.export(**whose),
    }
    shown = {path: [str(each) for each in answer()] for path, answer in answers.items()}
    return {path for path, texts in shown.items() if any(word in text or memory.id in text for text in texts)}


def _explained(admin: Memory, id: str) -> list[object]:
    try:
        return [admin.explain(id)]
    except Refused as refusal:
        if refusal.reason is not Reason.NOT_FOUND:
            raise
        return []
