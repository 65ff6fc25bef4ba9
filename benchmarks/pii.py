"""Precision and recall of the scan, per text and category, beside stock Presidio's: `python -m benchmarks.pii DATA`.

DATA holds `pii/labelled.jsonl`: one text to a line, with labelled spans, from microsoft/presidio-research (MIT).
"""

import argparse
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import locomo, peers
from benchmarks.figures import Figure, shown
from unremember.engine.reading import Text, TextReader, install_models
from unremember.model.settings import Settings

_NAMES = frozenset({"PERSON", "LOCATION"})
_SEVEN = _NAMES | {"EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "US_SSN", "IP_ADDRESS"}
_OUR_NAME = {"GPE": "LOCATION", "STREET_ADDRESS": "LOCATION", "P": "PERSON", "L": "LOCATION"}


class Sample(NamedTuple):
    name: str
    scored: frozenset[str]
    texts: list[tuple[str, set[str]]]  # Each with its labels.
    complete: bool = True  # Whether all that the texts hold is labelled, so that precision means something.


def measure(data: Path, *, alone: bool = False) -> Iterator[Figure]:
    """A text that could not be scanned finds nothing."""
    settings, samples = Settings(), [_labelled(data), _prose(), _addressed(data)]
    install_models(settings)
    texts = [text for sample in samples for text, _ in sample.texts]
    readings = TextReader(settings).read([Text(text, {}) for text in texts])
    systems = {"Unremember": [reading.categories if reading else () for reading in readings]}
    if not alone:
        systems["Baseline"] = json.loads(peers.python(settings, "names.py", input=json.dumps(texts).encode()))
    for system, categories in systems.items():
        found = iter(categories)
        for sample in samples:
            yield from _rates(system, sample, [sample.scored.intersection(next(found)) for _ in sample.texts])


def _rates(system: str, sample: Sample, found: Sequence[frozenset[str]]) -> Iterator[Figure]:
    wanted = [sample.scored & labels for _, labels in sample.texts]
    right = sum(len(one & other) for one, other in zip(found, wanted, strict=True))
    if sample.complete:
        yield Figure(f"{sample.name}, precision", right / max(sum(map(len, found)), 1), "", system)
    yield Figure(f"{sample.name}, recall", right / sum(map(len, wanted)), "", system)


def _labelled(data: Path) -> Sample:
    rows = [json.loads(line) for line in (data / "pii/labelled.jsonl").read_bytes().splitlines() if line.strip()]
    texts = [(row["text"], {_OUR_NAME.get(span["type"], span["type"]) for span in row["spans"]}) for row in rows]
    return Sample("PII", _SEVEN, texts)


def _prose() -> Sample:
    lines = Path(__file__).with_name("prose.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split(" | ") for line in lines if not line.startswith("#")]
    texts = [(text, {_OUR_NAME[letter] for letter in letters.strip("-")}) for letters, text in rows]
    return Sample("Names and places in prose and chat", _NAMES, texts)


def _addressed(data: Path) -> Sample:
    """The turns in which one speaker names the other, without their label. That needs no labeller."""
    texts = []
    for conversation in locomo.load(data / "locomo"):
        said = [turn.text.partition(": ") for turn in conversation.turns]
        speakers = re.compile(rf"\b({'|'.join({re.escape(speaker) for speaker, _, _ in said})})\b")
        texts += [(text, {"PERSON"}) for _, _, text in said if speakers.search(text)]
    return Sample("Speakers' names in LoCoMo's turns", _NAMES, texts, complete=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--alone", action="store_true", help="Leave Presidio out.")
    options = parser.parse_args()
    for figure in measure(options.data, alone=options.alone):
        print(f"{figure.system}: {figure.work}: {shown(figure)}")
