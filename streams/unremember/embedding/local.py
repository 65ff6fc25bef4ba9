"""Embedding with a model on this machine."""

from collections.abc import Sequence

import numpy as np

from unremember.embedding.files import ModelFiles
from unremember.embedding.network import OVERLAP, WINDOW, Network
from unremember.embedding.vectors import Floats

# Nearly every model takes 256 tokens, and a question has to become one vector.
_QUERY_TOKENS = 254


class LocalEmbedder:
    batch_size = 1

    def __init__(self, files: ModelFiles) -> None:
        self._network = Network(files)

    @property
    def identity(self) -> str:
        return self._network.identity

    def embed_query(self, text: str) -> Floats:
        return self._network.run(self._network.tokens(text)[:_QUERY_TOKENS])[0]

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        return [self._windows(self._network.tokens(text)) for text in texts]

    def _windows(self, tokens: list[int]) -> Floats:
        starts = range(0, max(len(tokens) - OVERLAP, 1), WINDOW - OVERLAP)
        return np.stack([self._network.run(tokens[start : start + WINDOW])[0] for start in starts])
