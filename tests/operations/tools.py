"""The programs that read the deployment's files, from conda-forge. They are installed into the cache, once."""

import subprocess
from pathlib import Path

from unremember.local.install import fetch_packages, install_once
from unremember.model.home import cache_folder

TOP = Path(__file__).parents[2]


def program(name):
    return str(install_once(cache_folder(), name, [name], fetch_packages, lambda _: None) / "bin" / name)


def output(*line, **options):
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, check=False, **{"cwd": TOP} | options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
