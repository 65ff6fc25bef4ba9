"""Choose the embedder that the settings name."""

from collections.abc import Sequence
from typing import Protocol

from unremember.embedding.files import DEFAULT_MODEL, ModelFiles, install, locate
from unremember.embedding.local import LocalEmbedder
from unremember.embedding.remote import RemoteEmbedder
from unremember.embedding.vectors import Floats
from unremember.model.settings import Settings


class Embedder(Protocol):
    """Thread-safe. Vectors are float32 multiples of 1/2048, of unit length up to that rounding.

    An endpoint raises Unavailable in an outage, Misconfigured for a wrong key or model, and ValueError for a text
    that it refuses.
    """

    batch_size: int  # How many texts are worth passing to `embed` at once.

    @property
    def identity(self) -> str:
        """Equal on every machine that makes comparable vectors. An endpoint is asked once for their size."""

    def embed_query(self, text: str) -> Floats:
        """One vector, for the beginning of the text."""

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """For each text, one row per window, up to its end."""


def load_embedder(settings: Settings) -> Embedder:
    """Never downloads: a local model must have been installed."""
    if settings.embedder_url:
        return RemoteEmbedder(settings.embedder_url, settings.embedder, settings.embedder_key)
    return LocalEmbedder(locate(settings.embedder, settings.cache))


def dimensions_of(identity: str) -> int:
    """Every identity ends in the size of its vectors."""
    return int(identity.rpartition("/")[2])


def install_models(settings: Settings) -> None:
    """Download the embedder, and the default model that the scan needs, unless they are there."""
    if not settings.embedder_url:
        install(settings.embedder, settings.cache)
    if default_as_embedder(settings) is None:
        install(DEFAULT_MODEL, settings.cache)


def default_as_embedder(settings: Settings) -> ModelFiles | None:
    """The default model's files if they are the embedder's too, so that one pass can serve both."""
    files = None if settings.embedder_url else locate(settings.embedder, settings.cache)
    return files if files and files.is_default else None
