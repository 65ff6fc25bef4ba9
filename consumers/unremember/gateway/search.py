"""Searches the gated rows. Their words and vectors stay in RAM for as long as Postgres says that nothing changed."""

import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from unremember.embedding.load import dimensions_of, load_embedder
from unremember.events.governance import Deployment
from unremember.events.topics import partition_of
from unremember.model.clock import SECOND
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.model.settings import Settings
from unremember.search.corpus import Corpus, Document
from unremember.search.ranking import Hit, rank
from unremember.store import searchable
from unremember.store.database import Database
from unremember.store.gates import Sight

# Bounds how long the words of a forgotten memory stay in the RAM of a gateway that nobody asks.
_IDLE_SECONDS = 300
_LOAD = 5000
_FILTERS = 8  # How many of a scope's filters keep their results. Adapters send the same few again and again.


@dataclass(frozen=True)
class _Passing:
    """The rows that pass the gates in one version of a scope, between two moments."""

    keys: searchable.Keys
    version: searchable.Version
    since: int
    until: int


@dataclass(frozen=True)
class _Scope:
    corpus: Corpus
    has_vectors: bool  # Those of a scope too large for the cache stay in Postgres, and pgvector scans them.
    passing: _Passing
    filtered: OrderedDict[bytes, _Passing]  # By a hash of the filter, whose text is the caller's.


class Search:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, deployment: Deployment) -> None:
        self._embedder, self._identity = load_embedder(settings), deployment.embedder
        self._dimensions = dimensions_of(deployment.embedder)
        self._partitions = deployment.partitions
        self._budget = settings.search_cache_mb * 2**20
        self._scopes: OrderedDict[Hashable, tuple[_Scope, int, float]] = OrderedDict()  # With size and last use.
        self._size = 0
        self._lock = threading.Lock()
        self._loading = [threading.Lock() for _ in range(64)]
        threading.Thread(target=self._sweep, name="search-sweeper", daemon=True).start()

    def hits(self, db: Database, sight: Sight, query: str, limit: int) -> list[Hit]:
        """Ranked as if nothing but the rows that pass the gates existed."""
        if self._embedder.identity != self._identity:
            raise Refused(Reason.EMBEDDER_CHANGED)
        plain = replace(sight, as_of=None, marks=(), key_prefix=None, where={}, content_where={})
        scope = self._current(db, plain)
        keys = scope.corpus.keys if sight == plain else self._filtered(db, sight, scope)
        if not len(keys):
            return []
        corpus = scope.corpus
        if sight.as_of is not None:
            corpus = self._covering(db, sight, corpus, keys, vectors=scope.has_vectors)
        selection, vector = corpus.select(keys), self._embedder.embed_query(query)
        scanned = None if scope.has_vectors else searchable.similarities(db, sight.tenant, selection.key, vector)
        return rank(selection, query, vector, limit=limit, now=sight.as_of or sight.now, similarity=scanned)

    def _filtered(self, db: Database, sight: Sight, scope: _Scope) -> searchable.Keys:
        if sight.as_of is not None:
            return searchable.gated(db, sight).keys
        name = hashlib.sha256(repr((sight.marks, sight.key_prefix, sight.where, sight.content_where)).encode()).digest()
        passing = _passing(db, sight, scope.filtered.get(name), scope.passing.version)
        with self._lock:
            scope.filtered[name] = passing
            scope.filtered.move_to_end(name)
            if len(scope.filtered) > _FILTERS:
                scope.filtered.popitem(last=False)
        return passing.keys

    def _current(self, db: Database, sight: Sight) -> _Scope:
        name = sight.tenant, sight.scopes, sight.purposes, sight.types
        version = searchable.version(db, sight, partition_of(sight.tenant, self._partitions))
        with self._loading[hash(name) % len(self._loading)]:
            kept = self._scopes.get(name, (None,))[0]
            scope = self._refreshed(db, sight, kept, version)
            # Calls overtake each other, and one with an older snapshot must not undo the work of a newer one.
            had = kept.passing.version if kept else version
            if had[:2] != version[:2] or had.last_seq <= version.last_seq:
                self._keep(name, scope)
        return scope

    def _refreshed(self, db: Database, sight: Sight, old: _Scope | None, version: searchable.Version) -> _Scope:
        passing = _passing(db, sight, old.passing if old else None, version)
        if old and passing is old.passing:
            return old
        keys = passing.keys
        fits = len(keys) * (4 * self._dimensions + 700) <= self._budget
        if old is None or old.has_vectors != fits or old.passing.version.instance != version.instance:
            corpus = Corpus([], self._dimensions)
        else:
            grown = np.array_equal(old.corpus.keys, keys[: len(old.corpus.keys)])
            corpus = old.corpus if grown else old.corpus.only(keys)
        corpus = self._covering(db, sight, corpus, keys, vectors=fits)
        return _Scope(corpus, fits, passing, old.filtered if old else OrderedDict())

    def _covering(self, db: Database, sight: Sight, corpus: Corpus, keys: searchable.Keys, *, vectors: bool) -> Corpus:
        missing = np.setdiff1d(keys, corpus.keys, assume_unique=True)
        parts = (missing[start : start + _LOAD] for start in range(0, len(missing), _LOAD))
        rows = (row for part in parts for row in searchable.rows(db, sight.tenant, part, vectors=vectors))
        return corpus.extended(list(map(Document._make, rows)))

    def _keep(self, name: Hashable, scope: _Scope) -> None:
        with self._lock:
            old, size, _ = self._scopes.pop(name, (None, 0, 0))
            self._size -= size
            size = size if old is scope else scope.corpus.nbytes + (1 + _FILTERS) * scope.passing.keys.nbytes + 4096
            self._scopes[name] = scope, size, time.monotonic()
            self._size += size
            self._evict()

    def _evict(self) -> None:
        while self._scopes:
            name, (_, size, used) = next(iter(self._scopes.items()))
            if self._size <= self._budget and time.monotonic() - used < _IDLE_SECONDS:
                return
            del self._scopes[name]
            self._size -= size

    def _sweep(self) -> None:
        while True:
            time.sleep(10)
            with self._lock:
                self._evict()


def _passing(db: Database, sight: Sight, old: _Passing | None, version: searchable.Version) -> _Passing:
    """Postgres is asked only about the rows that may have changed since `old`."""
    # A call whose clock was read a moment before `since` may judge deadlines by that later moment.
    if old and old.version[:2] == version[:2] and old.since - SECOND <= sight.now < old.until:
        if old.version == version:
            return old
        new, until = searchable.gated(db, sight, after=old.version.last_seq)
        keys, until = np.concatenate([searchable.up_to(old.keys, version), new]), min(until, old.until)
    else:
        keys, until = searchable.gated(db, sight)
    return _Passing(keys, version, sight.now, until)
