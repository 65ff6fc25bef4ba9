"""Where things live on this machine. The client imports this, so it stays free of heavy imports."""

import os
from pathlib import Path

# Written by `unremember up`, readable by its owner alone: {"url": ..., "token": ...}.
CONNECTION_FILE = "connection.json"


def home_folder() -> Path:
    """The folder that holds all the data of the local stack."""
    return Path(os.environ.get("UNREMEMBER_HOME") or "~/.unremember").expanduser().absolute()


def cache_folder() -> Path:
    """The folder of downloaded programs and models, which all stacks share."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "unremember"
    return Path(os.environ.get("UNREMEMBER_CACHE") or default).expanduser().absolute()
