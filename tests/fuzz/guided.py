"""Runs one target under atheris: python -m tests.fuzz.guided TARGET CORPUS [libFuzzer's options]"""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["unremember"]):
    from tests.fuzz.targets import TARGETS

name, corpus = sys.argv[1:3]
Path(corpus).mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(TARGETS[name].seeds()):
    Path(corpus, f"seed-{number}").write_bytes(seed)
atheris.Setup([sys.argv[0], *sys.argv[2:]], TARGETS[name].run)
atheris.Fuzz()
