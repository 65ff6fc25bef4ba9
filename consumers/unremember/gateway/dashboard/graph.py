"""Lays out a lineage from left to right: each memory stands to the right of all that it was derived from."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from statistics import fmean
from textwrap import wrap
from typing import NamedTuple

from unremember.gateway.dashboard.wording import FILTERS
from unremember.model.results import Record

WIDTH, HEIGHT = 236, 74
_ACROSS, _GAP = WIDTH + 64, 14
_MOST = 40

Spot = tuple[str, int]  # A memory and a column.


class Node(NamedTuple):
    x: int
    y: int
    memory: Record | None  # None if it is archived.
    lines: list[str]


class Curve(NamedTuple):
    path: str
    arrow: bool


class Graph(NamedTuple):
    nodes: list[Node]
    curves: list[Curve]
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
    # A line that skips columns gets a lane in each, or it would seem to pass through the memories there.
    before: dict[Spot, list[Spot]] = {(id, depth[id]): [] for id in _families_together(sources)}
    for id in ids:
        for source in sources[id]:
            before[id, depth[id]].append((source, depth[id] - 1))
            before |= {(source, at): [(source, at - 1)] for at in range(depth[source] + 1, depth[id])}
    half = {spot: HEIGHT // 2 if depth[spot[0]] == spot[1] else 0 for spot in before}
    middle: dict[Spot, int] = {}
    for column in range(max(depth.values(), default=0) + 1):
        wanted = {spot: fmean([middle[each] for each in before[spot]] or [0]) for spot in before if spot[1] == column}
        free = 0
        for spot in sorted(wanted, key=wanted.__getitem__):
            middle[spot] = max(int(wanted[spot]), free + half[spot])
            free = middle[spot] + half[spot] + _GAP
    nodes = [
        Node(depth[id] * _ACROSS, middle[id, depth[id]] - HEIGHT // 2, memories.get(id), _lines(memories.get(id)))
        for id in ids
    ]
    curves = [
        Curve(_path(spot[1] * _ACROSS, middle[earlier], middle[spot], ends=bool(half[spot])), bool(half[spot]))
        for spot in before
        for earlier in before[spot]
    ]
    height = max((middle[spot] + half[spot] for spot in before), default=0)
    return Graph(nodes, curves, max(depth.values(), default=0) * _ACROSS + WIDTH, height)


def _families_together(sources: Mapping[str, list[str]]) -> list[str]:
    """The sources of one memory come side by side, so that fewer lines cross."""
    return list(dict.fromkeys([*(source for each in sources.values() for source in each), *sources]))


def _lines(memory: Record | None) -> list[str]:
    text = FILTERS["text"](memory.content)[:200] if memory else "An archived copy"
    return wrap(" ".join(text.split()), 32, max_lines=2, placeholder="…")


def _path(x: int, start: int, end: int, *, ends: bool) -> str:
    """From the column before `x`: up to a memory there, or on along its lane."""
    left = x - _ACROSS + WIDTH
    return f"M{left} {start}C{left + 32} {start} {x - 40} {end} {x - 8} {end}H{x - 3 if ends else x + WIDTH}"
