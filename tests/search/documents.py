"""Builds documents from text, with vectors from the real embedder."""

from datetime import UTC, datetime
from functools import cache

from unremember.embedding.files import install
from unremember.embedding.load import load_embedder
from unremember.embedding.vectors import pack
from unremember.model.settings import Settings
from unremember.search.corpus import Corpus, Document
from unremember.search.ranking import rank
from unremember.search.words import encode


def micros(day):
    return int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()) * 1_000_000


NOW = micros("2026-03-18T12:00")  # A Wednesday.


@cache
def embedder():
    settings = Settings()
    install(settings.embedder, settings.cache)
    return load_embedder(settings)


@cache
def vectors(text):
    return embedder().embed([text])[0]


def memory(text, thread=None, at=None, id=None):
    return Document(0, id or text, thread, micros(at) if at else NOW, bool(at), encode(text), pack(vectors(text)))


def select(memories):
    documents = [(memory(m) if isinstance(m, str) else m)._replace(key=key) for key, m in enumerate(memories)]
    corpus = Corpus(documents, 384)
    return corpus.select(corpus.keys)


def ask(selection, question, limit=10):
    return rank(selection, question, vectors(question)[0], limit=limit, now=NOW)


def first(memories, question):
    return ask(select(memories), question)[0].id


def known(selection, question):
    return any(hit.relevant for hit in ask(selection, question))
