"""How memories and receipts look in a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from unremember.cli.output import console, plain, print_json, print_table
from unremember.model.content import as_text

if TYPE_CHECKING:
    from unremember.model.results import Location, Receipt, Record


def show_memories(memories: "Iterable[Record]", *, json: bool, empty: str) -> None:
    found = list(memories)
    if json:
        print_json(found)
        return
    for memory in found:
        # Not through rich, which takes longer to lay out a line than the gateway takes to serve it.
        typer.secho(plain(as_text(memory.content)).plain, bold=True)
        facts = [
            memory.id,
            memory.score is not None and f"score {memory.score:.2f}",
            memory.status != "active" and memory.status,
            memory.subject or "shared",
            memory.origin,
            f"expires {memory.expires_at:%Y-%m-%d}",
        ]
        typer.secho(plain("  " + " · ".join(fact for fact in facts if fact)).plain, dim=True)
    if not found:
        console.print(empty)


def show_receipt(receipt: "Receipt", *, json: bool) -> None:
    if json:
        print_json(receipt)
        return
    console.print(f"Receipt {receipt.id}: {receipt.stage}" if receipt.id else "Preview. Nothing changed.", style="bold")
    console.print(receipt.summary)
    if receipt.derived or receipt.others:
        console.print(f"Derived from the others: {receipt.derived:,}. Other people's or shared: {receipt.others:,}.")
    if receipt.locations:
        rows = [(each.name, each.state, each.count, _when(each), each.note) for each in receipt.locations]
        print_table(("location", "state", "count", "UTC", ""), rows, empty="")
    for kept in receipt.held:
        case, until = f", case {kept.case}" if kept.case else "", f", until {kept.until:%Y-%m-%d}" if kept.until else ""
        console.print(f"Hidden and kept: {kept.count:,} ({kept.why}{case}{until}).", style="yellow")
    if receipt.recalled_by:
        console.print(f"Had been given to: {', '.join(receipt.recalled_by)}.")
    if receipt.id:
        console.print(f"Out of reach: {' '.join(receipt.out_of_reach)}", style="dim")


def _when(location: "Location") -> str | None:
    if location.done_at:
        return f"{location.done_at:%Y-%m-%d %H:%M}"
    return f"by {location.deadline:%Y-%m-%d %H:%M}" if location.deadline else None
