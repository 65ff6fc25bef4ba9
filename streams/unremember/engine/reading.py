"""The tagger's reading of text: scan it, redact what the policy asks for, and embed what remains."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from unremember.embedding.files import DEFAULT_MODEL, locate
from unremember.embedding.load import Embedder, default_as_embedder, install_models, load_embedder
from unremember.embedding.vectors import Floats, pack
from unremember.embedding.words import Window, WordEncoder
from unremember.model.content import searchable
from unremember.model.settings import Settings
from unremember.pii.folding import Folded
from unremember.pii.identifiers import identifiers_in
from unremember.pii.names import LABELS, NameRecognizer
from unremember.pii.scan import FindNames, scan

__all__ = ["Reading", "Text", "TextReader", "install_models"]

log = logging.getLogger(__name__)

# How many characters of one value the model reads. Patterns read all of it.
FULL_REACH = 96_000
QUICK_REACH = 4_000


@dataclass(frozen=True, slots=True, repr=False)
class Text:
    content: str | dict[str, Any]
    metadata: dict[str, Any]
    names: Sequence[str] = ()  # Only searched for identifiers.
    patterns: Sequence[tuple[str, str]] = ()  # A category and a regular expression.
    redact: Callable[[frozenset[str]], frozenset[str]] | None = None  # From the categories found, those to replace.
    embed: bool = True


@dataclass(frozen=True, slots=True, repr=False)
class Reading:
    content: str | dict[str, Any]
    metadata: dict[str, Any]
    categories: frozenset[str]  # Of what remains.
    redacted: frozenset[str]
    identifiers: frozenset[str]  # Of what remains.
    vectors: bytes  # Little-endian float16, one row per window. Empty if not embedded.


class TextReader:
    def __init__(self, settings: Settings) -> None:
        # Texts are spread over the cores here. Threads inside BLAS would only spin against them.
        threadpool_limits(1, user_api="blas")
        cores = min(os.cpu_count() or 1, 8)
        self._pool = ThreadPoolExecutor(cores, "reader")
        # A pool of its own, because a text that waits for its windows occupies a thread of the first.
        windows = ThreadPoolExecutor(cores, "reader-window")
        shared = default_as_embedder(settings)
        self._words = WordEncoder(shared or locate(DEFAULT_MODEL, settings.cache), windows)
        self._embedder = None if shared else load_embedder(settings)

    @property
    def identity(self) -> str:
        return (self._embedder or self._words).identity

    def read(self, texts: Sequence[Text]) -> list[Reading | None]:
        """One result per text, in order: None for a text that could not be scanned, which must not be stored.

        A result never depends on the other texts. An embedding endpoint may raise Unavailable or Misconfigured.
        """
        # An import repeats the words of its metadata. They are remembered for this call only.
        in_metadata = cache(NameRecognizer(self._words.windows).analyze)
        spread = map if len(texts) == 1 else self._pool.map
        readings = list(spread(lambda text: self._read_or_refuse(text, in_metadata), texts))
        if embedder := self._embedder:
            wanted = [(at, reading) for at, reading in enumerate(readings) if reading and texts[at].embed]
            batches = [wanted[at : at + embedder.batch_size] for at in range(0, len(wanted), embedder.batch_size)]
            embedded = self._pool.map(lambda batch: _embed(embedder, [reading for _, reading in batch]), batches)
            for batch, results in zip(batches, embedded, strict=True):
                for (at, _), result in zip(batch, results, strict=True):
                    readings[at] = result
        return readings

    def _read_or_refuse(self, text: Text, in_metadata: FindNames) -> Reading | None:
        try:
            return self._read(text, in_metadata)
        except Exception as error:  # Only its type is logged, because its message may quote the text.
            log.warning("A text could not be scanned (%s).", type(error).__name__)
            return None

    def _read(self, text: Text, in_metadata: FindNames) -> Reading:
        model = _Passes(self._words)
        names = NameRecognizer(model.windows).analyze
        content = scan(text.content, text.patterns, names, FULL_REACH if text.embed else QUICK_REACH)
        metadata = scan(text.metadata, text.patterns, in_metadata, FULL_REACH)

        found = content.categories | metadata.categories
        # Names in the unread middle of a value count as found until it has been read.
        unread = frozenset() if content.whole and metadata.whole else frozenset(LABELS[1:])
        if unread and text.redact and text.redact(found | unread) & unread:
            content = scan(text.content, text.patterns, names, FULL_REACH)
            if not (content.whole and metadata.whole):
                raise OverflowError("Too long to redact every name.")
            found = content.categories | metadata.categories
        redacted = text.redact(found) & found if text.redact and found else frozenset()

        kept, categories, identifiers = content.without(redacted)
        kept_metadata, more_categories, more_identifiers = metadata.without(redacted)
        named = (identifiers_in(Folded(name)) for name in text.names)
        return Reading(
            kept,
            kept_metadata,
            categories | more_categories,
            redacted,
            frozenset(identifiers.union(more_identifiers, *named)),
            pack(model.vectors(Folded(_words_of(kept)).text)) if text.embed and not self._embedder else b"",
        )


class _Passes:
    """Keeps the vectors of what the scan sent through the model, so that embedding it costs nothing more."""

    def __init__(self, words: WordEncoder) -> None:
        self._words = words
        self._vectors: dict[str, list[Floats]] = {}

    def windows(self, text: str) -> Iterator[Window]:
        rows = self._vectors[text] = []
        for window in self._words.windows(text):
            rows.append(window.vector)
            yield window

    def vectors(self, text: str) -> Floats:
        return np.array(self._vectors.get(text) or [window.vector for window in self._words.windows(text)])


def _words_of(content: str | dict[str, Any]) -> str:
    return content if isinstance(content, str) else searchable(content)


def _embed(embedder: Embedder, readings: list[Reading]) -> list[Reading | None]:
    try:
        vectors = embedder.embed([_words_of(reading.content) for reading in readings])
    except ValueError:  # One of the texts was refused, and only that one may fail.
        return [None] if len(readings) == 1 else [_embed(embedder, [reading])[0] for reading in readings]
    return [replace(reading, vectors=pack(rows)) for reading, rows in zip(readings, vectors, strict=True)]
