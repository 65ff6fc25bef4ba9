"""Postgres refuses to run as root, and an ordinary user cannot enter root's folders. These ways satisfy both."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unremember.model.errors import Misconfigured

NOBODY = 65534


@dataclass(frozen=True)
class Way:
    wrapper: tuple[str, ...]  # Replaces itself with the command, so the pid is the command's own.
    owner: int | None = None  # Who must own the data, as the machine sees it.

    def hand_over(self, folder: Path) -> None:
        """Make a folder this way's own, which it is not if the stack last ran another way."""
        if self.owner is not None and folder.stat().st_uid != self.owner:
            for path in (*folder.rglob("*"), folder):
                os.chown(path, self.owner, -1, follow_symlinks=False)


# Root under another number, without root's capabilities.
USER_NAMESPACE = Way(("unshare", "--user", f"--map-user={NOBODY}"), owner=0)

# Where user namespaces are not allowed, as in Docker by default: nobody, with leave to pass file permissions.
CAPABILITY = Way(
    (
        *("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--no-new-privs"),
        # Without this bit access(2) ignores the capability, and Postgres does not find its own programs.
        "--securebits=+no_setuid_fixup",
        *("--inh-caps=+dac_override", "--ambient-caps=+dac_override"),
    ),
    owner=NOBODY,
)


def choose_way(home: Path, program: Path, ways: Sequence[Way] = (USER_NAMESPACE, CAPABILITY)) -> Way:
    """The first way in which this user can run the program on files in `home`."""
    if os.geteuid() != 0:
        return Way(())
    for way in ways:
        probe = [*way.wrapper, "test", "-w", str(home), "-a", "-x", str(program)]
        if shutil.which(way.wrapper[0]) and subprocess.run(probe, capture_output=True).returncode == 0:
            return way
    raise Misconfigured(
        "Postgres does not run as root, and neither `unshare` nor `setpriv` (from util-linux) works here. "
        "No data was changed. Run this as an ordinary user, without sudo."
    )
