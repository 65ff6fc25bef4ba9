"""The client for asyncio. Each call is the synchronous one in a thread, so the two cannot differ."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import partial, wraps
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from unremember.client.memory import Extracting, Memory
from unremember.client.state import State
from unremember.client.threads import in_thread

P = ParamSpec("P")
T = TypeVar("T")


def awaited(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await in_thread(partial(method, self.sync, *args, **kwargs))

    return call


def paged(method: Callable[Concatenate[Any, P], Iterator[T]]) -> Callable[Concatenate[Any, P], AsyncIterator[T]]:
    async def drained(items: Iterator[T]) -> AsyncIterator[T]:
        while page := await in_thread(lambda: list(islice(items, 200))):
            for item in page:
                yield item

    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        return drained(method(self.sync, *args, **kwargs))

    return call


def _direct(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[Any, P], T]:
    """For a method that does not wait, because what it returns can itself be used with `async for`."""

    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return method(self.sync, *args, **kwargs)

    return call


class AsyncState:
    def __init__(self, sync: State) -> None:
        self.sync = sync

    put, get, delete = awaited(State.put), awaited(State.get), awaited(State.delete)
    watch = _direct(State.watch)


class AsyncMemory:
    """The methods of Memory. Use `async for` on `list`, `export` and `state.watch`, and `await` on the others."""

    def __init__(
        self, url: str | None = None, token: str | None = None, *, extractor: Extracting | None = None
    ) -> None:
        self.sync = Memory(url, token, extractor=extractor)
        self.state = AsyncState(self.sync.state)

    remember = awaited(Memory.remember)
    remember_many = awaited(Memory.remember_many)
    capture = awaited(Memory.capture)
    outcome = awaited(Memory.outcome)
    revocations = awaited(Memory.revocations)
    copies = awaited(Memory.copies)
    retire_copy = awaited(Memory.retire_copy)
    recall = awaited(Memory.recall)
    context = awaited(Memory.context)
    recheck = awaited(Memory.recheck)
    get = awaited(Memory.get)
    explain = awaited(Memory.explain)
    correct = awaited(Memory.correct)
    renew = awaited(Memory.renew)
    resolve = awaited(Memory.resolve)
    forget = awaited(Memory.forget)
    receipt = awaited(Memory.receipt)
    erase = awaited(Memory.erase)
    readmit = awaited(Memory.readmit)
    find = awaited(Memory.find)
    access = awaited(Memory.access)
    hold = awaited(Memory.hold)
    restrict = awaited(Memory.restrict)
    release = awaited(Memory.release)
    review_hold = awaited(Memory.review_hold)
    holds = awaited(Memory.holds)
    offboard = awaited(Memory.offboard)
    review = awaited(Memory.review)
    receipts = awaited(Memory.receipts)
    create_key = awaited(Memory.create_key)
    revoke_key = awaited(Memory.revoke_key)
    keys = awaited(Memory.keys)
    apply_policy = awaited(Memory.apply_policy)
    policies = awaited(Memory.policies)
    close = awaited(Memory.close)
    list = paged(Memory.list)
    export = paged(Memory.export)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def synchronous(memory: Memory | AsyncMemory) -> Memory:
    """Adapters take either client."""
    return memory.sync if isinstance(memory, AsyncMemory) else memory
