"""Lays out a lineage from left to right: each memory stands to the right of all that it was derived from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from statistics import fmean
from textwrap import wrap
from typing import NamedTuple

from unremember.gateway.dashboard.wording import FILTERS
from unremember.model.results import Record

WIDTH, HEIGHT = 236, 74
_ACROSS, _DOWN = WIDTH + 64, HEIGHT + 14
_MOST = 40


class Node(NamedTuple):
    x: int
    y: int
    memory: Record | None  # None if it is archived.
    lines: list[str]


class Graph(NamedTuple):
    nodes: list[Node]
    curves: list[str]
    width: int
    height: int
    node_width: int = WIDTH
    node_height: int = HEIGHT


def drawable(ids: Sequence[str], edges: Sequence[tuple[str, str]]) -> list[str]:
    """As many as a reader can take in: whole links first, then a few of the memories that have none."""
    place = {id: number for number, id in enumerate(ids)}
    chosen: dict[str, None] = {}
    for edge in sorted(edges, key=lambda edge: (place[edge[0]], place[edge[1]])):
        if len(chosen.keys() | set(edge)) <= _MOST:
            chosen |= dict.fromkeys(edge)
    return [*chosen, *[id for id in ids if id not in chosen][: max(8 - len(chosen), 0)]]


def layout(ids: Sequence[str], edges: Sequence[tuple[str, str]], memories: Mapping[str, Record]) -> Graph:
    sources: dict[str, list[str]] = {id: [] for id in ids}
    for source, derived in edges:
        if source in sources and derived in sources:
            sources[derived].append(source)
    depth: dict[str, int] = {}
    for id in TopologicalSorter(sources).static_order():
        depth[id] = max((depth[source] + 1 for source in sources[id]), default=0)
    layers = defaultdict(list)
    for id in _families_together(sources):
        layers[depth[id]].append(id)
    y: dict[str, int] = {}
    for _, layer in sorted(layers.items()):
        wanted = {id: int(fmean([y[source] for source in sources[id]] or [0])) for id in layer}
        free = 0
        for id in sorted(layer, key=wanted.__getitem__):
            y[id] = max(wanted[id], free)
            free = y[id] + _DOWN
    nodes = [Node(depth[id] * _ACROSS, y[id], memories.get(id), _lines(memories.get(id))) for id in ids]
    curves = [
        _curve(depth[source] * _ACROSS + WIDTH, y[source] + HEIGHT // 2, depth[id] * _ACROSS - 3, y[id] + HEIGHT // 2)
        for id in ids
        for source in sources[id]
    ]
    return Graph(nodes, curves, max(depth.values(), default=0) * _ACROSS + WIDTH, max(y.values(), default=0) + HEIGHT)


def _families_together(sources: Mapping[str, list[str]]) -> list[str]:
    """The sources of one memory come side by side, so that fewer lines cross."""
    return list(dict.fromkeys([*(source for each in sources.values() for source in each), *sources]))


def _lines(memory: Record | None) -> list[str]:
    text = FILTERS["text"](memory.content)[:200] if memory else "An archived copy"
    return wrap(" ".join(text.split()), 32, max_lines=2, placeholder="…")


def _curve(x1: int, y1: int, x2: int, y2: int) -> str:
    return f"M{x1} {y1}C{x1 + 36} {y1} {x2 - 36} {y2} {x2} {y2}"
