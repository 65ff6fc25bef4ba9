"""The room that is left on the disks that this process can see."""

import shutil
from contextlib import suppress
from pathlib import Path

from unremember.model.settings import Settings


def watched(settings: Settings) -> dict[str, Path]:
    named = {folder: Path(folder) for folder in settings.watched_disks.split(":") if folder}
    if settings.kafka_files:
        named["kafka"] = settings.kafka_files
    if "://" not in settings.vault:
        named["vault"] = Path(settings.vault).expanduser()
    return named


def free_bytes(settings: Settings) -> dict[str, int]:
    """By name. A folder that is not there is left out."""
    free = {}
    for name, folder in watched(settings).items():
        with suppress(OSError):
            free[name] = shutil.disk_usage(folder).free
    return free
