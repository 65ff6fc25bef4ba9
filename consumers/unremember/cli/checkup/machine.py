"""Checks of what this machine holds or sees: the keyring, the disks, the vault, the clocks and a gateway."""

import os
from collections.abc import Iterator
from pathlib import Path

import urllib3

from unremember.cli.checkup.findings import Finding, fail, ok, warn
from unremember.cli.checkup.postgres import ask
from unremember.log import inspection as kafka
from unremember.log.follower import checked_deployment
from unremember.model import clock, disks
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.store import inspection as postgres
from unremember.vault.folders import BACKUPS
from unremember.vault.open import open_vault

_SKEW = 2.0


def keys(settings: Settings) -> Iterator[Finding]:
    keyring = Keyring.load(settings.keyring)
    checked_deployment(settings, keyring)
    yield ok(f"The keyring {keyring.fingerprint} is the one that this log was made with.")
    if settings.keyring.stat().st_mode & 0o007:
        yield fail("Other users may open the keyring.", f"Run `chmod 600 {settings.keyring}`.")


def disk(settings: Settings) -> Iterator[Finding]:
    free, least = disks.free_bytes(settings), settings.min_free_mb * 2**20
    mend = "Free some room, or enlarge the disk. Never delete Kafka's or Postgres's files by hand."
    for name, folder in disks.watched(settings).items():
        if name not in free:
            yield warn(f"{folder} is not there, so its disk is not watched.", "Mount it, or correct the setting.")
        elif free[name] < least:
            yield fail(f"{name}: {free[name] // 2**20:,} MB is free, so new writes are refused.", mend)
        elif free[name] < 4 * least:
            yield warn(f"{name}: {free[name] // 2**20:,} MB is free. A scrub needs room to rewrite files.", mend)
        else:
            yield ok(f"{name}: {free[name] / 2**30:,.1f} GB is free.")
    if settings.kafka_files is None:
        yield warn(
            "Kafka's files cannot be seen from here, so neither their room nor their scrubbing is checked.",
            "Watch the brokers' disks with their own tools, and set UNREMEMBER_PROVIDER_ERASURE_DAYS.",
        )


def vault(settings: Settings) -> Iterator[Finding]:
    folder = None if "://" in settings.vault else Path(settings.vault).expanduser()
    if folder and not os.access(folder, os.W_OK):
        mend = "Check UNREMEMBER_VAULT and the folder's owner. The janitor creates it when it first starts."
        yield fail(f"{folder} is missing, or cannot be written to.", mend)
        return
    open_vault(settings, Keyring.load(settings.keyring)).names(BACKUPS)
    yield ok(f"{settings.vault} answers.")


def clocks(settings: Settings) -> Iterator[Finding]:
    offsets = {"Kafka": kafka.clock_offset(settings), "Postgres": ask(settings, postgres.clock_offset)}
    # A gate's last step may be long ago, so it shows only a clock that is ahead.
    offsets["A gate"] = max(0, ask(settings, postgres.latest_decision) - clock.now()) / clock.SECOND
    mend = "Run NTP on every machine. A gate whose clock is ahead expires memories early."
    yield from [
        warn(f"{name}'s clock is {abs(by):,.0f} s {'ahead of' if by > 0 else 'behind'} this machine's.", mend)
        for name, by in offsets.items()
        if abs(by) > _SKEW
    ] or [ok(f"Kafka and Postgres are within {_SKEW:.0f} s of this machine, and no gate is ahead of it.")]


def gateway(settings: Settings) -> Iterator[Finding]:
    url = os.environ.get("UNREMEMBER_URL", "").rstrip("/") or f"http://{settings.host}:{settings.port}"
    try:
        status = urllib3.request("GET", f"{url}/readyz", retries=False, timeout=10).status
    except urllib3.exceptions.HTTPError:
        mend = "Start it (`unremember up`, or `unremember serve`). If it runs elsewhere, set UNREMEMBER_URL."
        yield fail(f"No gateway answers at {url}.", mend)
        return
    mend = "Mend the other faults, and read the gateway's log."
    yield ok(f"Ready at {url}.") if status == 200 else fail(f"{url}/readyz answers {status}.", mend)
