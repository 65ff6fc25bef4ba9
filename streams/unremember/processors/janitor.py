"""The janitor's process. It notices what is due and asks the gate for it, and decides nothing."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import closing

from unremember.engine import archiving, backups, chores, removing, scrubbing
from unremember.engine.desk import Desk
from unremember.engine.mirror import mirror, mirror_last
from unremember.engine.sending import Sender
from unremember.events.governance import Deployment
from unremember.model.errors import Unavailable
from unremember.model.keyring import Keyring
from unremember.model.logs import describe
from unremember.model.settings import Settings
from unremember.store import progress
from unremember.store.database import connect, translated
from unremember.store.snapshots import Commits
from unremember.store.turns import turn

log = logging.getLogger(__name__)

Chore = Callable[[Desk], bool]  # Says whether it found work, and should be called again at once.

_PAUSE = 0.3
_AT_REST = 3.0  # While no gate commits, only the passing of time brings work.
_PROMPT = {"ticks": 0.9, "policies": 0.3}
_MIRROR_EVERY = 1.0


def run(settings: Settings, keyring: Keyring, deployment: Deployment) -> None:
    sender, commits = Sender(settings, keyring), Commits(settings)
    work: dict[str, Chore] = {
        "ticks": chores.tick,
        "policies": chores.PolicyWatch(),
        "archiving": archiving.chore,
        "removing": _remove,
        "completing": removing.complete,
        "mirroring": _mirror,
        "backups": backups.chore,
        "scrubbing": scrubbing.Schedule(),
    }
    for name, chore in work.items():
        arguments = (settings, keyring, sender, commits, name, chore)
        threading.Thread(target=_keep_at, args=arguments, name=name, daemon=True).start()
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    stopping.wait()
    mirror_last(settings, keyring, sender)
    os._exit(0)  # Every chore is safe to end at any moment, and some are inside Kafka's client.


def _mirror(desk: Desk) -> bool:
    """A busy system's steps are gathered, so that the vault is not written to for each."""
    if wrote := mirror(desk):
        time.sleep(_MIRROR_EVERY)
    return wrote


def _remove(desk: Desk) -> bool:
    """One round serves any number of receipts, so a stream of requests is gathered too."""
    if moved := removing.remove(desk):
        time.sleep(_PAUSE)
    return moved


def _keep_at(settings: Settings, keyring: Keyring, sender: Sender, commits: Commits, name: str, chore: Chore) -> None:
    """Each chore has a thread and a connection, so a slow one delays no other. One janitor at a time does it."""
    while True:
        try:
            with closing(connect(settings, f"unremember-{name}")) as db, translated(), turn(db, f"chore {name}", 1):
                desk = Desk(settings, keyring, db, sender)
                while True:
                    started, seen = time.monotonic(), sum(commits.counts)
                    if not (progress.all_ready(db, settings.partitions) and chore(desk)):
                        # Where looking is costly, as among many held memories, look less often.
                        time.sleep(min(5.0, max(_PAUSE, 20 * (time.monotonic() - started))))
                        while sum(commits.counts) == seen and time.monotonic() < started + _PROMPT.get(name, _AT_REST):
                            time.sleep(_PAUSE)
        except Unavailable as outage:
            log.warning("The chore %s is waiting for %s", name, outage.service)
        except Exception as error:
            log.error("The chore %s failed, and starts again: %s", name, describe(error))
        time.sleep(1)
