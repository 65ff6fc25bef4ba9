"""LangGraph's checkpointer. Checkpoints are never recalled, and are erased with their person.

Each checkpoint, and each task's writes, is one value. So a refusal or an expiry takes a whole one, and never leaves
a state with a channel missing.
"""

import builtins
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Unpack

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    DeltaChannelHistory,
    get_checkpoint_id,
    get_checkpoint_metadata,
    writes_sort_key,
)
from langgraph.checkpoint.serde.base import SerializerProtocol

from unremember.adapters.langgraph.packing import pack, unpack
from unremember.adapters.values import Terms, Values, Whose, digest, named
from unremember.client import AsyncMemory, Memory, Reason, Record, Refused
from unremember.client.asynchronous import awaited, paged

_ROOT = "langgraph-checkpoint/"
_PAGE = 10  # A checkpoint may have a million characters.


class UnrememberSaver(BaseCheckpointSaver[int]):
    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        subject_from: Callable[[str], str | None] | None = None,
        subject: str | None = None,
        shared: bool = False,
        serde: SerializerProtocol | None = None,
        **terms: Unpack[Terms],
    ) -> None:
        """`subject_from` names the person of a thread id, or None for a thread that is nobody's."""
        super().__init__(serde=serde)
        self._whose, self._values = Whose(subject, shared, subject_from), Values(memory, "checkpoint", terms)

    @property
    def sync(self) -> "UnrememberSaver":
        """What the async methods call into, as they do for the client."""
        return self

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        """Raises Refused if a policy declines the state, as one that holds a secret; LangGraph then ends the run."""
        thread, ns = _place(config)
        content = {
            "checkpoint": pack(self.serde, checkpoint),
            "metadata": pack(self.serde, get_checkpoint_metadata(config, metadata)),
        }
        about = {"ns": ns, "parent": get_checkpoint_id(config)}
        self._values.put([self._item(thread, _checkpoints(thread, ns) + checkpoint["id"], content | about)])
        return _config(thread, ns, checkpoint["id"])

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        thread, ns = _place(config)
        start = f"{_writes(thread, ns, config['configurable']['checkpoint_id'])}{digest(task_id)}/"
        packed: builtins.list[Any] = [
            [WRITES_IDX_MAP.get(name, at), name, pack(self.serde, each)] for at, (name, each) in enumerate(writes)
        ]
        task = {"task": task_id, "path": task_path}
        # An error, interrupt or resume takes the place of the last one. Of a task's results, the first ones stand.
        items = [self._item(thread, f"{start}{each[0]}", task | {"writes": [each]}) for each in packed if each[0] < 0]
        if results := [each for each in packed if each[0] >= 0]:
            items.append(self._item(thread, f"{start}{results[-1][0]}", task | {"writes": results}, if_revision=0))
        self._values.put(items, keep_first=True)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        thread, ns = _place(config)
        return next(self.list(_config(thread, ns, get_checkpoint_id(config)), limit=1), None)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        """The last stored comes first. With `subject_from` and no thread, the key must be one with `all_subjects`."""
        below = get_checkpoint_id(before) if before else None
        page = _PAGE if filter or below or not limit else min(max(limit, 1), _PAGE)
        found = (
            each
            for each in self._stored(config, page)
            if (below is None or _id(each) < below)
            and (not filter or all(self._metadata(each).get(name) == wanted for name, wanted in filter.items()))
        )
        return map(self._tuple, islice(found, None if limit is None else max(limit, 0)))

    def get_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        return _Unbroken(self, config).get_delta_channel_history(config=config, channels=channels)

    def delete_thread(self, thread_id: str) -> None:
        """Only its checkpoints. `forget(thread=...)` also reaches what was remembered in it."""
        self._values.delete(self._whose.of(str(thread_id)), [each.key or "" for each in self._all_of(str(thread_id))])

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        runs = set(map(str, run_ids))
        stored = self._stored(None, _PAGE) if runs else ()
        self._delete(each for each in stored if str(self._metadata(each).get("run_id")) in runs)

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        """The copy keeps the original's deadlines, and must be the same person's."""
        source, target = str(source_thread_id), str(target_thread_id)
        if self._whose.of(source) != self._whose.of(target):
            raise ValueError("Both threads must be the same person's, or their erasure would miss the copy.")
        self._values.put(
            self._item(
                target,
                (each.key or "").replace(digest(source), digest(target), 1),
                each.content,
                expires_at=each.expires_at,
            )
            for each in self._all_of(source)
        )

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        if strategy not in ("keep_latest", "delete"):
            raise ValueError('strategy: must be "keep_latest" or "delete"')
        for thread in thread_ids:
            if strategy == "delete":
                self.delete_thread(thread)
            else:
                self._delete(self._superseded(str(thread)))

    aput, aput_writes, aget_tuple, alist = awaited(put), awaited(put_writes), awaited(get_tuple), paged(list)
    adelete_thread, adelete_for_runs = awaited(delete_thread), awaited(delete_for_runs)
    acopy_thread, aprune = awaited(copy_thread), awaited(prune)
    aget_delta_channel_history = awaited(get_delta_channel_history)

    def _superseded(self, thread: str) -> Iterator[Record]:
        """All but each namespace's latest checkpoint, and the ancestors from which it rebuilds its delta channels."""
        needed: dict[str, str | None] = {}
        for each in self._stored({"configurable": {"thread_id": thread}}, _PAGE):
            content = _content(each)
            if needed.get(content["ns"], _id(each)) != _id(each):
                yield each
            else:
                rebuilt = self._metadata(each).get("counters_since_delta_snapshot")
                needed[content["ns"]] = content["parent"] if rebuilt or content["ns"] in needed else None

    def _item(self, thread: str, key: str, content: Any, **fields: Any) -> dict[str, Any]:
        return {**named(self._whose.of(thread)), "thread": thread, "key": key, "content": content, **fields}

    def _all_of(self, thread: str) -> Iterator[Record]:
        return self._values.under(self._whose.of(thread), f"{_ROOT}{digest(thread)}/", thread=thread, limit=5 * _PAGE)

    def _stored(self, config: RunnableConfig | None, page: int) -> Iterator[Record]:
        order = {"newest_first": True, "limit": page}
        if config is None or "thread_id" not in config.get("configurable", {}):
            subject = None if self._whose.varies else self._whose.of("")
            everything = self._values.under(subject, _ROOT, all_subjects=self._whose.varies, **order)
            return (each for each in everything if "checkpoint" in _content(each))
        (thread, ns), id = _place(config), get_checkpoint_id(config)
        subject, prefix = self._whose.of(thread), _checkpoints(thread, config["configurable"].get("checkpoint_ns"))
        if id and "checkpoint_ns" in config["configurable"]:
            return iter(self._values.get(subject, [_checkpoints(thread, ns) + id]).values())
        found = self._values.under(subject, prefix, thread=thread, **order)
        return (each for each in found if not id or _id(each) == id)

    def _pending(self, stored: Record) -> Iterator[Record]:
        prefix = _writes(stored.thread or "", _content(stored)["ns"], _id(stored))
        return self._values.under(stored.subject, prefix, thread=stored.thread)

    def _delete(self, checkpoints: Iterable[Record]) -> None:
        keys: dict[str | None, builtins.list[str]] = defaultdict(builtins.list)
        for stored in checkpoints:
            keys[stored.subject] += [each.key or "" for each in (stored, *self._pending(stored))]
        for subject, theirs in keys.items():
            self._values.delete(subject, theirs)

    def _metadata(self, stored: Record) -> Any:
        return unpack(self.serde, _content(stored)["metadata"])

    def _tuple(self, stored: Record) -> CheckpointTuple:
        content, thread = _content(stored), stored.thread or ""
        writes: dict[tuple[str, str, int], Any] = {}
        for task in map(_content, self._pending(stored)):
            for index, channel, value in task["writes"]:
                write = task["task"], channel, unpack(self.serde, value)
                writes.setdefault(writes_sort_key(task["path"], task["task"], index), write)
        return CheckpointTuple(
            config=_config(thread, content["ns"], _id(stored)),
            checkpoint=unpack(self.serde, content["checkpoint"]),
            metadata=self._metadata(stored),
            parent_config=_config(thread, content["ns"], content["parent"]) if content["parent"] else None,
            pending_writes=[writes[place] for place in sorted(writes)],
        )


class _Unbroken(BaseCheckpointSaver[int]):
    """LangGraph stops at a missing ancestor, and would rebuild a delta channel from part of its history."""

    def __init__(self, saver: UnrememberSaver, start: RunnableConfig) -> None:
        self._saver, self._start = saver, start

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        found = self._saver.get_tuple(config)
        if found is None and config is not self._start:
            raise Refused(
                Reason.GONE, "A checkpoint that this thread's state is built from is gone. Delete the thread."
            )
        return found


def _place(config: RunnableConfig) -> tuple[str, str]:
    return str(config["configurable"]["thread_id"]), config["configurable"].get("checkpoint_ns") or ""


def _config(thread: str, ns: str, id: str | None) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": ns, "checkpoint_id": id}}


def _checkpoints(thread: str, ns: str | None) -> str:
    return f"{_ROOT}{digest(thread)}/state/" + ("" if ns is None else f"{digest(ns)}/")


def _writes(thread: str, ns: str, id: str) -> str:
    return f"{_ROOT}{digest(thread)}/writes/{digest(ns)}/{digest(id)}/"


def _id(stored: Record) -> str:
    return (stored.key or "").split("/", 4)[4]


def _content(stored: Record) -> dict[str, Any]:
    assert isinstance(stored.content, dict), "only this class writes under its prefix"
    return stored.content
