"""Draws the comparison with the peers: `python -m benchmarks.chart figures.jsonl > docs/performance.svg`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, shown

_WORKS = {
    "recall@10": "more",
    "Bulk writes": "more",
    "16 concurrent writers": "more",
    "Recall, p50": "less",
    "One write at a time, p50": "less",
    "Purging": "more",
}
_SYSTEMS = ("Unremember", "LangGraph", "mem0", "Baseline")
_WIDTH, _HEIGHT, _BAR = 320, 135, 150


def _panel(work: str, figures: dict[tuple[str, str], Figure]) -> Iterator[str]:
    own = [figures[work, system] for system in _SYSTEMS]
    yield f'<text y="14" font-weight="bold">{work} ({_WORKS[work]} is better)</text>'
    for row, figure in enumerate(own):
        y, length = 26 + 22 * row, _BAR * figure.value / max(each.value for each in own)
        yield f'<text y="{y + 12}">{figure.system}</text>'
        yield f'<rect x="84" y="{y}" width="{length:.0f}" height="16" fill="{"#b4bcc2" if row else "#12695c"}"/>'
        yield f'<text x="{length + 90:.0f}" y="{y + 12}">{shown(figure)}</text>'


def main(path: str) -> None:
    read = (Figure(**json.loads(line)) for line in Path(path).read_text().splitlines())
    figures = {(figure.work, figure.system): figure for figure in read}
    size = f'width="{3 * _WIDTH + 16}" height="{2 * _HEIGHT + 8}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>')
    for at, work in enumerate(_WORKS):
        print(f'<g transform="translate({16 + _WIDTH * (at % 3)} {12 + _HEIGHT * (at // 3)})">', *_panel(work, figures))
        print("</g>")
    print("</svg>")


if __name__ == "__main__":
    main(*sys.argv[1:])
