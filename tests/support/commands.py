"""Runs `unremember` as a user does."""

import json
import os
import subprocess
import sys


def run(environment, *arguments, input=""):
    line = [sys.executable, "-m", "unremember.cli", *map(str, arguments)]
    return subprocess.run(line, env=os.environ | environment, input=input, capture_output=True, text=True, check=False)


def run_json(environment, *arguments):
    done = run(environment, *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
