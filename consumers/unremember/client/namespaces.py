"""The key under which an item of a LangGraph store is kept, whether it was put there or imported."""

from collections.abc import Sequence


def namespace_prefix(namespace: Sequence[str]) -> str:
    return ".".join(["langgraph", *namespace, ""])


def item_key(namespace: Sequence[str], key: str) -> str:
    # A label is never empty and holds no dot, so two dots end the namespace.
    return f"{namespace_prefix(namespace)}.{key}"
