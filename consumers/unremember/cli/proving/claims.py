"""Keeps the score of what was claimed, and says each claim as it is checked."""

import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from unremember.cli.output import plain
from unremember.client import Reason, Refused


@dataclass(frozen=True)
class Claim:
    chapter: str
    claim: str
    holds: bool
    found: str | None  # What was there instead.


class Claims:
    """A claim that fails is recorded, and the others are still checked."""

    def __init__(self, console: Console, patience: float) -> None:
        self._console, self._patience = console, patience
        self._chapters: list[str] = []
        self.made: list[Claim] = []

    @property
    def hold(self) -> bool:
        return bool(self.made) and all(each.holds for each in self.made)

    def chapter(self, title: str) -> None:
        self._chapters.append(title)
        self._console.print(f"\n{len(self._chapters)}. {title}", style="bold")

    def say(self, text: str, style: str = "dim") -> None:
        lines = textwrap.fill(text, self._console.width - 1, initial_indent="   ", subsequent_indent="   ")
        self._console.print(plain(lines), style=style, soft_wrap=True)

    def equal(self, claim: str, found: object, wanted: object) -> None:
        holds = found == wanted
        self.made.append(Claim(self._chapters[-1], claim, holds, None if holds else repr(found)))
        good, bad = ("\u2713", "\u2717") if self._console.encoding.startswith("utf") else ("ok", "FAILED")
        mark = Text(good if holds else bad, "green" if holds else "bold red")
        self._console.print(Text.assemble("   ", mark, " ", plain(claim)), soft_wrap=True)
        if not holds:
            self.say(f"  Expected {wanted!r}, and found {found!r}.", "red")

    def soon(self, claim: str, look: Callable[[], object], wanted: object) -> None:
        """For what happens in the background."""
        deadline = time.monotonic() + self._patience
        while (found := look()) != wanted and time.monotonic() < deadline:
            time.sleep(0.25)
        self.equal(claim, found, wanted)

    def refused(self, claim: str, attempt: Callable[[], object], *reasons: Reason) -> None:
        try:
            attempt()
            outcome = "accepted"
        except Refused as refusal:
            outcome = refusal.reason.value
        self.equal(claim, outcome, outcome if outcome in reasons else reasons[0].value)

    def conclude(self) -> None:
        failed = sum(not each.holds for each in self.made)
        if failed:
            self._console.print(f"\n{failed} of {len(self.made)} checks failed.", style="bold red")
        else:
            self._console.print(f"\nAll {len(self.made)} checks passed.", style="bold green")
