"""Runs the client's blocking calls from asyncio."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
_THREADS = ThreadPoolExecutor(256, "unremember")


async def in_thread(work: Callable[[], T]) -> T:
    """asyncio's own pool has too few threads for calls that mostly wait. A cancelled call may still take effect."""
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)
