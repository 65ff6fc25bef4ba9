"""`make bench DATA=path`: each benchmark on a fresh stack, then one table for each. Run nothing else beside it."""

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from benchmarks.figures import Figure, shown
from unremember.local.stack import LocalStack

ALL = (
    *("versus", "interfaces", "adapters", "scaling", "workers", "forgetting"),
    *("contract", "audit", "recovery", "dashboard", "footprint"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="A folder with locomo/*.json and pii/labelled.jsonl.")
    parser.add_argument("names", nargs="*", metavar="benchmark", help=f"Of {', '.join(ALL)}, or all. Default: versus.")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies the size of the data.")
    parser.add_argument("--alone", action="store_true", help="Leave the peers out of versus.")
    parser.add_argument("--out", type=Path, help="Also add the figures to this file, as JSON lines.")
    options = parser.parse_intermixed_args()
    names = ALL if options.names == ["all"] else options.names or ["versus"]
    if not (options.data / "locomo").is_dir():
        parser.error(f"{options.data} has no folder locomo.")
    for name in names:
        extras = {"alone": options.alone} if name == "versus" else {}
        measure = import_module(f"benchmarks.{name}").measure
        figures = []
        with tempfile.TemporaryDirectory(prefix="unremember-bench-") as home:
            stack = LocalStack(Path(home))
            try:
                stack.up()
                for figure in measure(stack, options.data.absolute(), options.scale, **extras):
                    print(f"{figure.system}: {figure.work}: {shown(figure)}", file=sys.stderr, flush=True)
                    figures.append(figure)
            finally:
                stack.down()
        print(f"\n{table(name, figures)}\n", flush=True)
        if options.out:
            with options.out.open("a") as out:
                out.writelines(json.dumps(figure._asdict()) + "\n" for figure in figures)


def table(name: str, figures: Sequence[Figure]) -> str:
    systems = list(dict.fromkeys(figure.system for figure in figures))
    cells = {(figure.work, figure.system): shown(figure) for figure in figures}
    rows = [[name.capitalize(), *systems], ["---"] * (1 + len(systems))]
    for work in dict.fromkeys(figure.work for figure in figures):
        rows.append([work, *(cells.get((work, system), "") for system in systems)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


main()
