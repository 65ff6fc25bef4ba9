"""A stack in a temporary folder, which is gone again however its user ends."""

import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unremember.cli.output import errors
from unremember.local.stack import LocalStack

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def throwaway(*, keep: bool) -> Iterator[LocalStack]:
    """It becomes this process's UNREMEMBER_HOME. With `keep` it is left running, unless something is raised."""
    # The user's variables may name their real vault, policy file, port or gateway.
    for name in [name for name in os.environ if name.startswith("UNREMEMBER_") and name != "UNREMEMBER_CACHE"]:
        del os.environ[name]
    for ending in _ENDINGS:
        signal.signal(ending, signal.default_int_handler)
    stack, kept = LocalStack(Path(tempfile.mkdtemp(prefix="unremember-demo-"))), False
    try:
        os.environ["UNREMEMBER_HOME"] = str(stack.home)
        with errors.status("Starting"):
            stack.up(progress=lambda step: errors.print(step, style="dim"))
        yield stack
        kept = keep
    finally:
        if not kept:
            for ending in _ENDINGS:  # A second Ctrl-C must not leave a broker behind.
                signal.signal(ending, signal.SIG_IGN)
            stack.down()
            shutil.rmtree(stack.home)
