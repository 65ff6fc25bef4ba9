"""Fuzzes the parsers with atheris, and the HTTP API of a throwaway stack with schemathesis."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.fuzz.targets import TARGETS
from tests.support.stack import started
from tests.support.tenants import Tenant
from unremember.local.stack import LocalStack

API = "api"
HANG_SECONDS = 30
ROOT = Path(__file__).parents[2]


def command_for(name, seconds, folder, environment):
    if name == API:
        return [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{environment['UNREMEMBER_URL']}/openapi.json"),
            *("--header", f"Authorization: Bearer {environment['UNREMEMBER_TOKEN']}", "--max-redirects=0"),
            *("--checks=not_a_server_error,status_code_conformance,response_schema_conformance", "--no-color"),
            *("--phases=coverage,fuzzing", "--suppress-health-check=all", "--warnings=off", "--continue-on-failure"),
            *(f"--max-time={seconds}", f"--request-timeout={2 * HANG_SECONDS}"),
        ]
    limits = [f"-max_total_time={seconds}", f"-timeout={HANG_SECONDS}", "-max_len=8192", "-rss_limit_mb=1024"]
    output = [f"-artifact_prefix={folder / name}-", "-print_final_stats=1"]
    return [sys.executable, "-m", "tests.fuzz.guided", name, folder / name, *limits, *output]


def fuzz(name, seconds, folder, environment):
    """Whether it found nothing."""
    began, log = time.monotonic(), folder / f"{name}.log"
    with log.open("wb") as file:
        variables = os.environ | environment | {"PYTHONPATH": str(ROOT), "SCHEMATHESIS_HOOKS": "tests.fuzz.hooks"}
        command = command_for(name, seconds, folder, environment)
        done = subprocess.run(command, cwd=folder, env=variables, stdout=file, stderr=file, check=False)
    counted = re.search(r"number_of_executed_units: (\d+)|(\d+) generated", log.read_text(errors="replace"))
    tried = int(counted[1] or counted[2]) if counted else 0
    clean = done.returncode == 0 and tried > 0
    verdict = "nothing found" if clean else f"FAILED: see {log}"
    print(f"{name}: {tried:,} inputs in {time.monotonic() - began:.0f} s, {verdict}", flush=True)
    return clean


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"Of {', '.join([*TARGETS, API])}. By default, all."
    )
    parser.add_argument("--seconds", type=int, default=60, help="For each target.")
    parser.add_argument("--folder", type=Path, default=ROOT / ".fuzz", help="For corpora, logs and failing inputs.")
    arguments = parser.parse_args()
    names, folder = arguments.targets or [*TARGETS, API], arguments.folder.resolve()
    if unknown := set(names) - {*TARGETS, API}:
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    folder.mkdir(parents=True, exist_ok=True)
    home = os.environ.get("UNREMEMBER_TEST_HOME")
    # A developer's own settings must not point the fuzzer at their data.
    for variable in [each for each in os.environ if each.startswith("UNREMEMBER_") and each != "UNREMEMBER_CACHE"]:
        del os.environ[variable]
    with ExitStack() as held:
        environment = {}
        if any(name == API or TARGETS[name].needs_stack for name in names):
            stack = LocalStack(Path(home or held.enter_context(tempfile.TemporaryDirectory())))
            environment = Tenant(stack if home else held.enter_context(started(stack))).environment()
        results = [fuzz(name, arguments.seconds, folder, environment) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
