"""A transformer in ONNX, with its tokenizer."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from unremember.embedding.files import DEFAULT_MODEL, ModelFiles
from unremember.embedding.vectors import Floats, finish
from unremember.model.errors import Misconfigured

# Tokens in a window, without the two that frame it. A short window keeps a fact from drowning in its neighbours.
WINDOW = 126
OVERLAP = 12


class Network:
    """Thread-safe. Each call runs on the caller's thread and releases the GIL, so nothing spins when idle."""

    def __init__(self, files: ModelFiles, taps: Sequence[str] = ()) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        try:
            graph = files.graph.read_bytes() + b"".join(map(_extra_output, taps)) if taps else str(files.graph)
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
            self._inputs = [given.name for given in self._session.get_inputs()]
            outputs = [output.name for output in self._session.get_outputs()]
            self._outputs = [*taps, "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]]
            self._first_token = files.pools_first_token
            framed = self._tokenizer.encode("a", padding=None, truncation=None).ids
            bare = self.tokens("a")
            start = framed.index(bare[0])
            self.opening, self._closing = framed[:start], framed[start + len(bare) :]
            dimensions = len(self.run(bare)[0])
        except Exception as error:  # Neither library's errors have a common base.
            raise Misconfigured(f"{files.graph} cannot be used as a text embedder: {error}") from error
        name = DEFAULT_MODEL if files.is_default else files.name
        self.identity = f"{name}@sha256:{files.digest[:16]}/{dimensions}"

    def tokens(self, text: str) -> list[int]:
        # Text that spells "[SEP]" stays text.
        return self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        ).ids

    def run(self, tokens: list[int]) -> tuple[Floats, list[Floats]]:
        """One window's vector, and the token vectors of each tap and of the last layer.

        Windows are never batched: a quantised model picks one scale for a whole batch, so a text's vector
        would depend on its neighbours.
        """
        ids = np.array([self.opening + tokens + self._closing], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        layers = [layer[0] for layer in self._session.run(self._outputs, {name: known[name] for name in self._inputs})]
        last = layers[-1].astype(np.float32, copy=False)
        if last.ndim == 2:
            last = last[0] if self._first_token else last.sum(axis=0)
        return finish(last), layers


def _extra_output(name: str) -> bytes:
    """Protobuf for `graph { output { name } }`. Concatenated messages merge, so appending it exposes that value."""
    message = name.encode()
    for field in (1, 12, 7):
        message = bytes([field << 3 | 2, len(message)]) + message
    return message
