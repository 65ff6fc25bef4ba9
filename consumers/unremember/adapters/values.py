"""What the framework adapters share: values under keys, of one type and one contract, read and written in batches."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import Any, Generic, TypedDict, TypeVar

from unremember.client import AsyncMemory, Memory, Record, Refused
from unremember.client.asynchronous import synchronous
from unremember.model import limits, requests
from unremember.model import operations as op
from unremember.model.reasons import Reason
from unremember.model.vocabulary import Origin, Type

T = TypeVar("T")


class Terms(TypedDict, total=False):
    """What the application binds when it builds an adapter."""

    origin: Origin
    purpose: str
    agent: str
    pipeline: str
    ttl: timedelta | str


class Whose(Generic[T]):
    """Says whose a value is. There is no default: personal data that is filed as shared is recalled for everyone."""

    def __init__(
        self, subject: str | None, shared: bool, subject_from: Callable[[T], str | None] | None = None
    ) -> None:
        if (subject is not None) + shared + (subject_from is not None) != 1:
            raise ValueError("Say whose these memories are, with one of subject=, subject_from= and shared=True.")
        requests.NamesSubject.checked(named(subject))
        self.varies = subject_from is not None
        self.of: Callable[[T], str | None] = subject_from or (lambda _: subject)


def named(subject: str | None) -> dict[str, str]:
    return {} if subject is None else {"subject": subject}


def digest(name: str) -> str:
    """Stands for a name of any length inside a key. Letters only, so that the scanner sees no number in it."""
    return hashlib.sha256(name.encode()).hexdigest()[:32].translate(str.maketrans("0123456789", "ghijklmnop"))


class Values:
    def __init__(self, memory: Memory | AsyncMemory, type: Type, terms: Terms) -> None:
        if unknown := sorted(terms.keys() - Terms.__annotations__.keys()):
            raise ValueError(f"{unknown[0]}: is not a known field")
        self.memory, self._type, self._terms = synchronous(memory), type, terms
        self.ttl = requests.Item.checked({**terms, "content": "checked"}).ttl
        self.origin = terms.get("origin", "agent_inference")

    def get(self, subject: str | None, keys: Sequence[str]) -> dict[str, Record]:
        fields = {**named(subject), "type": self._type, **self._reader}
        pages = (self.memory.call(op.GET_VALUES, {**fields, "keys": part}) for part in _parts(keys))
        return {each.key or "": each for page in pages for each in page}

    def scope(self, subject: str | None, prefix: str, **fields: Any) -> dict[str, Any]:
        """The arguments with which `list` and `recall` see these values."""
        return {**named(subject), "types": [self._type], "key_prefix": prefix, **self._reader, **fields}

    def under(self, subject: str | None, prefix: str, **fields: Any) -> Iterator[Record]:
        return (each for each in self.memory.list(**self.scope(subject, prefix, **fields)) if each.replaceable)

    def put(self, items: Iterable[Mapping[str, Any]], *, keep_first: bool = False) -> None:
        """Each item has a `key`, `content` and maybe more. The first refusal is raised, once the others are stored."""
        fixed = {"type": self._type, "replace": True}
        for outcome in self.memory.remember_many({**self._terms, **item, **fixed} for item in items):
            if isinstance(outcome, Refused) and outcome.reason is Reason.INVALID:
                raise ValueError(outcome.message)
            lost_race = isinstance(outcome, Refused) and outcome.reason is Reason.REVISION_MISMATCH
            if isinstance(outcome, Exception) and not (lost_race and keep_first):
                raise outcome

    def delete(self, subject: str | None, keys: Sequence[str], if_revision: int | None = None) -> None:
        fields = {**named(subject), "type": self._type, "purpose": self._terms.get("purpose")}
        for part in _parts(keys):
            self.memory.call(op.DELETE_VALUES, {**fields, "keys": part, "if_revision": if_revision})

    @property
    def _reader(self) -> dict[str, Any]:
        # `list` would otherwise see every purpose, and `get` only one.
        return {"purpose": self._terms.get("purpose") or self.memory.default_purpose, "agent": self._terms.get("agent")}


def _parts(keys: Sequence[str]) -> Iterator[Sequence[str]]:
    return (keys[start : start + limits.BATCH] for start in range(0, len(keys), limits.BATCH))
