"""Runs the story on a throwaway stack, and says what came of it."""

import shlex
from collections import Counter
from typing import Any

from unremember.cli.output import console, errors, print_json, print_table
from unremember.cli.proving import history
from unremember.cli.proving.claims import Claims
from unremember.cli.proving.story import Story
from unremember.cli.proving.throwaway import throwaway
from unremember.client import Memory
from unremember.events.audit import DISCLOSURES

_ROUTINE = (*DISCLOSURES, "recheck", "import/preview", "retry", "key_created", "hide")


def run_demo(*, keep: bool, json: bool) -> bool:
    """Whether every claim held."""
    page = errors if json else console
    claims = Claims(page, patience=60)
    page.print("Unremember, from first write to signed proof", style="bold")
    page.print("On real Kafka and Postgres, in a temporary folder. The first run downloads them.", style="dim")
    with throwaway(keep=keep) as stack, Memory() as admin:
        entries = Story(stack, admin, claims).tell()
        if not json:
            _show_trail(entries)
        claims.conclude()
        kept: dict[str, Any] = {}
        if keep:
            with errors.status("Inventing a past for the shop"):
                kept = {"url": admin.url, "home": str(stack.home), "tokens": history.invent(admin)}
        if json:
            print_json({"passed": claims.hold, "checks": claims.made, "audit": entries, **kept})
        elif keep:
            _show_kept(**kept)
        else:
            console.print(
                "Next: `unremember up` for a stack of your own, or `unremember demo --keep` for the dashboard."
            )
    return claims.hold


def _show_trail(entries: list[dict[str, Any]]) -> None:
    console.print("\nThe audit topic", style="bold")
    rows = [
        (each["seq"], each["action"], each["initiator"], _gist(each))
        for each in entries
        if each["action"] not in _ROUTINE
    ]
    print_table(("#", "action", "by", "what"), rows, empty="")
    routine = Counter(each["action"] for each in entries if each["action"] in _ROUTINE)
    console.print(f"Also there: {', '.join(f'{count} {action}' for action, count in routine.items())}.", style="dim")


def _gist(entry: dict[str, Any]) -> str:
    parts = [
        "reason" in entry and f"refused: {entry['reason']}",
        entry.get("memory_id", "")[:8],
        "count" in entry and f"count {entry['count']}",
        entry.get("detail"),
        entry.get("case"),
        *entry.get("policy_ids", ())[:1],
    ]
    return ", ".join(part for part in parts if part)


def _show_kept(url: str, home: str, tokens: dict[str, str]) -> None:
    folder = shlex.quote(home)
    console.print("\nThe stack is still running, with a dozen more customers.", style="bold")
    lines = [
        f"  Dashboard  {url}/",
        "  Sign in with a token. As the officer, look up dario, or greta@example.com.",
        *(f"  {role:<11}{token}" for role, token in tokens.items()),
        f"\n  Commands   export UNREMEMBER_HOME={folder}",
        f"  To end it  UNREMEMBER_HOME={folder} unremember down && rm -rf {folder}",
    ]
    console.print("\n".join(lines), soft_wrap=True)
