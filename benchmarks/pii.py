"""Precision and recall of the scan, per text and category: `python -m benchmarks.pii DATA`.

DATA holds `pii/labelled.jsonl`: one text to a line, with labelled spans, from microsoft/presidio-research (MIT).
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from unremember.engine.reading import Text, TextReader, install_models
from unremember.model.settings import Settings

SCORED = frozenset({"PERSON", "LOCATION", "EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "US_SSN", "IP_ADDRESS"})
_OUR_NAME = {"GPE": "LOCATION", "STREET_ADDRESS": "LOCATION"}


def score(data: Path) -> dict[str, Any]:
    """Micro-averaged `precision` and `recall`, and the same under `categories`. An unscanned text finds nothing."""
    lines = (data / "pii" / "labelled.jsonl").read_bytes().splitlines()
    rows = [json.loads(line) for line in lines if line.strip()]
    settings = Settings()
    install_models(settings)
    readings = TextReader(settings).read([Text(row["text"], {}) for row in rows])
    right, found, labelled = Counter[str](), Counter[str](), Counter[str]()
    for row, reading in zip(rows, readings, strict=True):
        expected = SCORED & {_OUR_NAME.get(span["type"], span["type"]) for span in row["spans"]}
        reported = SCORED & reading.categories if reading else frozenset()
        right.update(expected & reported)
        found.update(reported)
        labelled.update(expected)
    return {
        "texts": len(rows),
        **_rates(right.total(), found.total(), labelled.total()),
        "categories": {name: _rates(right[name], found[name], labelled[name]) for name in sorted(labelled)},
    }


def _rates(right: int, found: int, labelled: int) -> dict[str, float]:
    return {
        "precision": round(right / max(found, 1), 3),
        "recall": round(right / max(labelled, 1), 3),
        "labelled": labelled,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    print(json.dumps(score(parser.parse_args().data), indent=2))
