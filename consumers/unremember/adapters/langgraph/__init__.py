"""LangGraph's long-term store and its checkpointer."""

from unremember.adapters.extras import needs

with needs("langgraph"):
    from unremember.adapters.langgraph.saver import UnrememberSaver
    from unremember.adapters.langgraph.store import UnrememberStore

__all__ = ["UnrememberSaver", "UnrememberStore"]
