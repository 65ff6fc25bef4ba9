"""The backend of Anthropic's memory tool."""

from unremember.adapters.extras import needs

with needs("anthropic"):
    from unremember.adapters.anthropic.tool import AsyncUnrememberMemoryTool, UnrememberMemoryTool

__all__ = ["AsyncUnrememberMemoryTool", "UnrememberMemoryTool"]
