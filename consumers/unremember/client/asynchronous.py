"""The client for asyncio. Each call is the synchronous one in a thread, so the two cannot differ."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from unremember.client.memory import Memory
from unremember.client.state import State

P = ParamSpec("P")
T = TypeVar("T")
_THREADS = ThreadPoolExecutor(64, "unremember")


async def in_thread(work: Callable[[], T]) -> T:
    """asyncio's own pool has too few threads for calls that mostly wait. A cancelled call may still take effect."""
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)


def _awaited(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await in_thread(partial(method, self.sync, *args, **kwargs))

    return call


def _paged(method: Callable[Concatenate[Any, P], Iterator[T]]) -> Callable[Concatenate[Any, P], AsyncIterator[T]]:
    async def drained(items: Iterator[T]) -> AsyncIterator[T]:
        while page := await in_thread(lambda: list(islice(items, 200))):
            for item in page:
                yield item

    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        return drained(method(self.sync, *args, **kwargs))

    return call


class AsyncState:
    def __init__(self, sync: State) -> None:
        self.sync = sync

    put, get, delete = _awaited(State.put), _awaited(State.get), _awaited(State.delete)


class AsyncMemory:
    """The methods of Memory. Use `async for` on `list` and `export`, and `await` on the others."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self.sync = Memory(url, token)
        self.state = AsyncState(self.sync.state)

    remember = _awaited(Memory.remember)
    remember_many = _awaited(Memory.remember_many)
    recall = _awaited(Memory.recall)
    context = _awaited(Memory.context)
    recheck = _awaited(Memory.recheck)
    get = _awaited(Memory.get)
    explain = _awaited(Memory.explain)
    correct = _awaited(Memory.correct)
    renew = _awaited(Memory.renew)
    resolve = _awaited(Memory.resolve)
    forget = _awaited(Memory.forget)
    receipt = _awaited(Memory.receipt)
    erase = _awaited(Memory.erase)
    readmit = _awaited(Memory.readmit)
    find = _awaited(Memory.find)
    access = _awaited(Memory.access)
    hold = _awaited(Memory.hold)
    restrict = _awaited(Memory.restrict)
    release = _awaited(Memory.release)
    review_hold = _awaited(Memory.review_hold)
    holds = _awaited(Memory.holds)
    offboard = _awaited(Memory.offboard)
    review = _awaited(Memory.review)
    receipts = _awaited(Memory.receipts)
    create_key = _awaited(Memory.create_key)
    revoke_key = _awaited(Memory.revoke_key)
    keys = _awaited(Memory.keys)
    apply_policy = _awaited(Memory.apply_policy)
    policies = _awaited(Memory.policies)
    close = _awaited(Memory.close)
    list = _paged(Memory.list)
    export = _paged(Memory.export)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.sync.close()
