"""mem0, LangGraph's store and a plain baseline, each in a process and a database of its own on the same Postgres."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import psycopg
import rattler
import urllib3
from rattler.package_streaming import extract

from benchmarks.figures import Figure
from unremember.local.install import Progress, install_once
from unremember.model.settings import Settings

PEERS = ("LangGraph", "mem0", "Baseline")
_ROOT = Path(__file__).parents[2]
# Presidio's default model and mem0's. They are on conda-forge, and both would otherwise download them as they run.
_SPACY = ("spacy-model-en_core_web_lg==3.8.0", "spacy-model-en_core_web_sm==3.8.0")


def run(settings: Settings, name: str, conversations: Path, count: int, *, our_embedder: bool) -> Iterator[Figure]:
    with psycopg.connect(settings.postgres, autocommit=True) as db:
        db.execute("DROP DATABASE IF EXISTS peer WITH (FORCE)")
        db.execute("CREATE DATABASE peer")
    dsn = f"{settings.postgres.rpartition('/')[0]}/peer"
    with psycopg.connect(dsn) as db:
        db.execute("CREATE EXTENSION vector")
    quantised = [settings.cache / "models" / settings.embedder.replace("/", "--")] if our_embedder else []
    printed = python(settings, "systems.py", name, conversations, count, *quantised, PEER_POSTGRES=dsn)
    return (Figure(*json.loads(line)) for line in printed.splitlines() if line.startswith(b"["))


def python(settings: Settings, script: str, *arguments: object, input: bytes = b"", **variables: str) -> bytes:
    """What a script of this folder prints in the peers' environment, which does not have Unremember."""
    pins = Path(__file__).with_name("requirements.txt").read_text().split()
    program = install_once(settings.cache, "peers", pins, _environment, _say) / "bin/python"
    models = install_once(settings.cache, "spacy", _SPACY, _spacy_models, _say)
    path = os.pathsep.join(map(str, [_ROOT, *models.glob("*/site-packages")]))
    command = [program, "-P", Path(__file__).with_name(script), *map(str, arguments)]
    # Presidio then uses the list of domains that it comes with, and fetches none.
    variables |= {"PYTHONPATH": path, "ORT_DISABLE_TELEMETRY": "1", "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}
    done = subprocess.run(command, env=os.environ | variables, input=input, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"{script} failed:\n{done.stderr.decode()[-3000:]}")
    return done.stdout


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _environment(folder: Path, pins: Sequence[str], progress: Progress) -> None:
    progress("Installing the peers (several GB with PyTorch, once)")
    uv = [sys.executable, "-m", "uv"]
    subprocess.run([*uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--quiet", "--python", folder / "bin/python", *pins], check=True)


def _spacy_models(folder: Path, pins: Sequence[str], progress: Progress) -> None:
    progress("Downloading the peers' spaCy models (once)")
    found = asyncio.run(rattler.Gateway().query(["conda-forge"], ["noarch"], list(pins), recursive=False))
    for record in {record.name.normalized: record for records in found for record in records}.values():
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, record.file_name)
            archive.write_bytes(urllib3.request("GET", record.url, timeout=600).data)
            extract(archive, folder / record.name.normalized)
