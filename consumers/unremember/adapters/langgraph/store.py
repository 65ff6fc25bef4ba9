"""LangGraph's `BaseStore`. Each item is a semantic memory that the next `put` replaces."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import islice, takewhile
from typing import Any, Unpack

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    validate_op_namespace,
)

from unremember.adapters.langgraph import filters
from unremember.adapters.values import Terms, Values, Whose, named
from unremember.client import AsyncMemory, Memory, Record
from unremember.client.namespaces import item_key, namespace_prefix
from unremember.client.threads import in_thread
from unremember.model import limits

Namespace = tuple[str, ...]


class UnrememberStore(BaseStore):
    """Reads never extend retention, whatever `refresh_ttl` says. A `ttl`, in minutes, can only shorten it."""

    supports_ttl = True

    def __init__(
        self,
        memory: Memory | AsyncMemory,
        *,
        subject_from: Callable[[Namespace], str | None] | None = None,
        subject: str | None = None,
        shared: bool = False,
        all_subjects: bool = False,
        **terms: Unpack[Terms],
    ) -> None:
        """`subject_from` names a namespace's person, or None. `all_subjects` lets a prefix reach across people."""
        self._whose = Whose(subject, shared, subject_from)
        if all_subjects and subject_from is None:
            raise ValueError("all_subjects: needs subject_from")
        self._values, self._across = Values(memory, "semantic", terms), all_subjects

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see what was there before the batch, and the last put of a key wins."""
        ops = list(ops)
        wanted: dict[str | None, list[str]] = defaultdict(list)
        puts: dict[tuple[str | None, str], PutOp] = {}
        for each in ops:
            validate_op_namespace(each)
            if isinstance(each, GetOp):
                wanted[self._subject(each.namespace)].append(_key(each))
            elif isinstance(each, PutOp):
                puts[self._subject(each.namespace), _key(each)] = each
        found = {key: each for subject, keys in wanted.items() for key, each in self._values.get(subject, keys).items()}
        results = [self._read(each, found) for each in ops]
        self._write(puts)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await in_thread(lambda: self.batch(ops))

    def _read(self, op: Op, found: dict[str, Record]) -> Result:
        if isinstance(op, GetOp):
            return Item(**_fields(found[_key(op)])) if _key(op) in found else None
        if isinstance(op, SearchOp):
            return self._search(op)
        return self._namespaces(op) if isinstance(op, ListNamespacesOp) else None

    def _write(self, puts: dict[tuple[str | None, str], PutOp]) -> None:
        items, doomed = [], defaultdict(list)
        for (subject, key), put in puts.items():
            if put.value is None:
                doomed[subject].append(key)
                continue
            item: dict[str, Any] = {**named(subject), "key": key, "content": dict(put.value)}
            if put.ttl is not None:
                item["ttl"] = min(timedelta(minutes=put.ttl), self._values.ttl or timedelta.max)
            if put.index is False:
                item["metadata"] = {"index": False}
            items.append(item)
        for subject, keys in doomed.items():  # First, so that a refused put does not keep a delete from happening.
            self._values.delete(subject, keys)
        self._values.put(items)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        filter, end = op.filter or {}, op.offset + op.limit
        filters.check(list(filter.values()))
        subject, fields = self._reach(op.namespace_prefix)
        fields["content_where"] = filters.narrowing(filter) or None
        prefix = namespace_prefix(op.namespace_prefix)

        def kept(found: Iterable[Record]) -> Iterator[Record]:
            for each in found:
                # A recall also searches the shared memories, which may be another store's.
                ours = isinstance(each.content, dict) and each.replaceable and (self._across or each.subject == subject)
                if ours and all(filters.matches(each.content.get(key), test) for key, test in filter.items()):  # type: ignore[union-attr]
                    yield each

        if not (op.query and op.query.strip()):
            page = limits.PAGE if filter else min(max(end, 1), limits.PAGE)
            hits = list(islice(kept(self._values.under(subject, prefix, limit=page, **fields)), end))
        elif end > limits.PAGE:
            raise ValueError(f"offset and limit: must add up to at most {limits.PAGE} in a search with a query")
        else:
            scope = self._values.scope(subject, prefix, where={"index": {"exists": False}}, **fields)
            for limit in (max(end, 1), limits.PAGE):
                ranked = self._values.memory.recall(op.query[: limits.QUERY_CHARS], limit=limit, **scope)
                if len(hits := list(kept(ranked))) >= end or len(ranked) < limit:
                    break
        return [SearchItem(**_fields(each), score=each.score) for each in hits[op.offset : end]]

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        path = next((each.path for each in conditions if each.match_type == "prefix"), ())
        prefix = tuple(takewhile(lambda label: label != "*", path))
        subject, fields = self._reach(prefix)
        held = {
            _place(each)[0]
            for each in self._values.under(subject, namespace_prefix(prefix), limit=limits.PAGE, **fields)
        }
        matching = {each[: op.max_depth] for each in held if all(filters.covers(test, each) for test in conditions)}
        return sorted(matching)[op.offset : op.offset + op.limit]

    def _subject(self, namespace: Namespace) -> str | None:
        try:
            return self._whose.of(namespace)
        except IndexError:
            raise ValueError(
                "The namespace is too short for subject_from to say whose it is. Name the person in it; to search "
                "across people, build the store with all_subjects=True."
            ) from None

    def _reach(self, prefix: Namespace) -> tuple[str | None, dict[str, Any]]:
        """In LangGraph a short prefix matches everyone's items. Here that has to be asked for."""
        try:
            subject = self._subject(prefix)
        except ValueError:
            if not self._across:
                raise
            subject = None
        return subject, {"all_subjects": True} if subject is None and self._across else {}


def _key(op: GetOp | PutOp) -> str:
    return item_key(op.namespace, op.key)


def _place(memory: Record) -> tuple[Namespace, str]:
    labels, _, key = (memory.key or "").partition("..")
    return tuple(labels.split(".")[1:]), key


def _fields(memory: Record) -> dict[str, Any]:
    namespace, key = _place(memory)
    times = {"created_at": memory.recorded_at, "updated_at": memory.revised_at}
    return {"namespace": namespace, "key": key, "value": memory.content, **times}
