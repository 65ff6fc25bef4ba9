"""Embedding through an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import urllib3

from unremember.embedding.vectors import Floats, finish
from unremember.model.errors import Misconfigured, Unavailable

# The endpoint's tokenizer is unknown, so windows are counted in characters.
_WINDOW = 800
_OVERLAP = 80
_SERVICE = "The embedding endpoint"


class RemoteEmbedder:
    """No error quotes the endpoint's answer, because an answer may quote the text."""

    batch_size = 32  # The lowest default limit among common servers.

    def __init__(self, url: str, model: str, key: str | None) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise Misconfigured("UNREMEMBER_EMBEDDER_URL must start with http:// or https://, as in https://host/v1.")
        self._url = url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._model = model
        self._http = urllib3.PoolManager(
            maxsize=16,
            headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
            timeout=urllib3.Timeout(connect=3, read=30),
            # One more try covers a kept-alive connection that the server has closed.
            retries=urllib3.Retry(1, allowed_methods=None, redirect=False, respect_retry_after_header=False),
        )

    @property
    def identity(self) -> str:
        return f"{self._model}@endpoint/{self._dimensions}"

    def embed_query(self, text: str) -> Floats:
        vector: Floats = self.embed([text[:_WINDOW]])[0][0]
        return vector

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        dimensions = self._dimensions  # First, so that a wrong model is not mistaken for a bad text.
        windows = [_windows(text) for text in texts]
        flat = [window for text in windows for window in text]
        parts = [self._request(flat[at : at + self.batch_size]) for at in range(0, len(flat), self.batch_size)]
        if any(part.shape[1] != dimensions for part in parts):
            raise Misconfigured(f"{_SERVICE} changed the size of its vectors. Restore the model {self._model}.")
        return np.split(np.concatenate(parts), np.cumsum([len(text) for text in windows])[:-1])

    @cached_property
    def _dimensions(self) -> int:
        try:
            return int(self._request(["dimensions"]).shape[1])
        except ValueError:
            raise Misconfigured(f"{_SERVICE} does not embed with {self._model}. Check UNREMEMBER_EMBEDDER.") from None

    def _request(self, inputs: list[str]) -> Floats:
        try:
            response = self._http.request("POST", self._url, json={"model": self._model, "input": inputs})
        except urllib3.exceptions.LocationValueError:
            raise Misconfigured("UNREMEMBER_EMBEDDER_URL is not a valid address.") from None
        except urllib3.exceptions.HTTPError:
            raise Unavailable("embedder", f"{_SERVICE} is not reachable. Try again once it is back.") from None
        _check(response.status)
        try:
            rows = {row["index"]: row["embedding"] for row in response.json()["data"]}
            vectors = np.array([rows[index] for index in range(len(inputs))], dtype=np.float32)
        except (ValueError, KeyError, TypeError):
            vectors = np.empty(0, dtype=np.float32)
        if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
            raise Misconfigured(f"{_SERVICE} did not answer with one vector per text. Check UNREMEMBER_EMBEDDER_URL.")
        return finish(vectors)


def _check(status: int) -> None:
    if status in (408, 409, 429) or status >= 500:
        raise Unavailable("embedder", f"{_SERVICE} is busy or failing (HTTP {status}). Try again later.")
    if status in (401, 403):
        raise Misconfigured(f"{_SERVICE} refused the key (HTTP {status}). Check UNREMEMBER_EMBEDDER_KEY.")
    if status in (400, 413, 422):
        raise ValueError(f"{_SERVICE} refused this text (HTTP {status}).")
    if status != 200:
        raise Misconfigured(
            f"{_SERVICE} answered HTTP {status}. Check UNREMEMBER_EMBEDDER_URL and the model in UNREMEMBER_EMBEDDER."
        )


def _windows(text: str) -> list[str]:
    # The protocol forbids an empty input.
    starts = range(0, max(len(text) - _OVERLAP, 1), _WINDOW - _OVERLAP)
    return [text[start : start + _WINDOW].strip() or "." for start in starts]
