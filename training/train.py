"""Train the name classifier on generated text, and write its weights into the package."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from training.generate import Generator
from training.pieces import UNKNOWN
from training.wordnet import WordNet
from unremember.embedding.files import DEFAULT_MODEL, install, locate
from unremember.embedding.words import WordEncoder
from unremember.model.home import cache_folder
from unremember.pii import names
from unremember.pii.names import LABELS, REACH, SHAPES, Floats, forward, shapes

WIDTH, HIDDEN = 128, 96
TEXTS_PER_STEP = 48
RATE, DECAY, DROPOUT = 2e-3, 0.05, 0.2

Weights = dict[str, Floats]


@dataclass(frozen=True)
class Example:
    states: NDArray[np.float16]
    shapes: Floats
    labels: NDArray[np.int64]


def examples(generator: Generator, count: int) -> list[Example]:
    install(DEFAULT_MODEL, cache_folder())
    encoder = WordEncoder(locate(DEFAULT_MODEL, cache_folder()), ThreadPoolExecutor(1))
    made = []
    for _ in range(count):
        pieces = generator.text()
        text = "".join(piece for piece, _ in pieces)
        by_character = [label for piece, label in pieces for _ in piece]
        for window in encoder.windows(text):
            labels = np.array([by_character[start] for start, _ in window.spans], dtype=np.int64)
            made.append(Example(window.states.astype(np.float16), shapes(text, window.spans), labels))
    return made


def train(data: list[Example], epochs: int, random: np.random.Generator) -> Weights:
    """AdamW on cross-entropy, with a rate that falls to zero."""
    sizes = {
        "states": (data[0].states.shape[1], WIDTH),
        "shapes": (SHAPES, WIDTH),
        "context": ((2 * REACH + 1) * WIDTH, HIDDEN),
        "labels": (HIDDEN, len(LABELS)),
    }
    weights = {name: random.standard_normal(size, np.float32) / size[0] ** 0.5 for name, size in sizes.items()}
    weights |= {
        f"bias{layer}": np.zeros(size, np.float32) for layer, size in enumerate((WIDTH, HIDDEN, len(LABELS)), 1)
    }
    means = {name: np.zeros_like(weight) for name, weight in weights.items()}
    squares = {name: np.zeros_like(weight) for name, weight in weights.items()}
    per_epoch, step = len(data) // TEXTS_PER_STEP, 0
    for epoch in range(epochs):
        losses = []
        for chosen in np.array_split(random.permutation(len(data)), per_epoch):
            step += 1
            loss, gradients = _gradients(weights, [data[index] for index in chosen], random)
            losses.append(loss)
            rate = RATE * min(step / 200, 1 - step / (epochs * per_epoch))
            for name, gradient in gradients.items():
                means[name] += 0.1 * (gradient - means[name])
                squares[name] += 0.01 * (gradient * gradient - squares[name])
                weights[name] -= rate * (means[name] / (np.sqrt(squares[name]) + 1e-7) + DECAY * weights[name])
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.4f}", flush=True)
    return weights


def _gradients(weights: Weights, batch: list[Example], random: np.random.Generator) -> tuple[float, Weights]:
    """Texts are laid end to end, with the same empty margin between them that `forward` puts around one."""
    states = np.concatenate([example.states for example in batch], dtype=np.float32)
    shape = np.concatenate([example.shapes for example in batch])
    labels = np.concatenate([example.labels for example in batch])
    places = np.arange(len(labels)) + REACH * np.repeat(np.arange(len(batch)), [len(one.labels) for one in batch])
    states *= random.integers(0, 256, states.shape, np.uint8) >= 256 * DROPOUT
    states /= 1 - DROPOUT
    context, hidden, chances = forward(weights, states, shape, places)

    known = np.flatnonzero(labels != UNKNOWN)
    d_scores = np.zeros_like(chances)
    d_scores[known] = chances[known]
    d_scores[known, labels[known]] -= 1
    d_scores /= len(known)
    d_hidden = (d_scores @ weights["labels"].T) * (hidden > 0)
    d_context = (d_hidden @ weights["context"].T) * (context > 0)
    d_padded = np.zeros((places[-1] + 2 * REACH + 1, WIDTH), np.float32)
    for shift, part in enumerate(np.split(d_context, 2 * REACH + 1, axis=1)):
        d_padded[places + shift] += part
    d_words = d_padded[places + REACH]
    return float(-np.log(chances[known, labels[known]] + 1e-9).mean()), {
        "states": states.T @ d_words,
        "shapes": shape.T @ d_words,
        "bias1": d_words.sum(axis=0),
        "context": context.T @ d_hidden,
        "bias2": d_hidden.sum(axis=0),
        "labels": hidden.T @ d_scores,
        "bias3": d_scores.sum(axis=0),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wordnet", type=Path, help="the folder of WordNet 3.0 that holds data.noun")
    parser.add_argument("--texts", type=int, default=90_000)
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path(names.__file__).with_suffix(".npz"))
    arguments = parser.parse_args()
    threadpool_limits(1)
    data = examples(Generator(WordNet(arguments.wordnet), Random(0)), arguments.texts)
    weights = train(data, arguments.epochs, np.random.default_rng(0))
    halves = {name: weight.astype(np.float16) for name, weight in weights.items()}
    np.savez_compressed(arguments.out, allow_pickle=False, **halves)


if __name__ == "__main__":
    main()
