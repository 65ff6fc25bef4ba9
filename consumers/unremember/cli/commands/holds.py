"""What is kept, and for how long: holds, restrictions and reviews."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from unremember.cli.access import client, given
from unremember.cli.commands import OFFICER, add, group
from unremember.cli.commands.daily import Agent, Case, DryRun, Source, Thread
from unremember.cli.commands.officer import Person
from unremember.cli.output import Json, Yes, confirm, console, print_json, print_table
from unremember.cli.showing import show_memories, show_receipt
from unremember.model.counting import counted

if TYPE_CHECKING:
    from unremember.model.results import Hold

PANEL = OFFICER
HoldId = Annotated[str, Argument(help="The id of a hold or restriction.")]
ReviewBy = Annotated[
    str | None, Option("--review-by", "--due", help="When to look at it again. By default, in 90 days.")
]


def register(app: typer.Typer) -> None:
    add(app, PANEL, restrict, review)
    group(app, PANEL, "hold", "Place, list, review and release legal holds.", place, list_, release, review_)


def place(
    case: Annotated[str, Option(help="Your reference for the matter. It stands in the audit trail.")],
    ids: Annotated[list[str] | None, Argument(help="Memories' ids.")] = None,
    subject: Annotated[str | None, Option(help="All that is this person's, or about them.")] = None,
    source: Source = None,
    thread: Thread = None,
    agent: Agent = None,
    owner: Annotated[str | None, Option(help="Who answers for it. By default, your credential's label.")] = None,
    review_by: ReviewBy = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Keep the memories that match all that you give from destruction, future ones too. Recall goes on as before."""
    fields = given(subject=subject, source=source, thread=thread, agent=agent, owner=owner, review_by=review_by)
    _show_one(client().hold(ids or None, case=case, **fields), json=json)


def restrict(
    subject: Person, case: Case = None, review_by: ReviewBy = None, yes: Yes = False, json: Json = False
) -> None:
    """Hide and keep a person's memories, and refuse new ones, until `hold release`."""
    _show_one(client().restrict(subject, case=case, review_by=review_by), json=json)


def list_(json: Json = False) -> None:
    """List the holds and restrictions in force."""
    holds = client().holds()
    print_json(holds) if json else _print_holds(holds, empty="No holds or restrictions.")


def release(id: HoldId, dry_run: DryRun = False, yes: Yes = False, json: Json = False) -> None:
    """End a hold or restriction. What was forgotten or has expired meanwhile is then destroyed."""
    memory = client()
    if not (dry_run or yes) and (purged := memory.release(id, dry_run=True).purged):
        confirm(f"Release it, and destroy {counted(purged)} that nothing else keeps?", yes=False)
    done = memory.release(id, dry_run=dry_run)
    if json:
        print_json(done)
    elif dry_run:
        console.print(f"Preview. Nothing changed. Releasing it would destroy {counted(done.purged)}.")
    else:
        console.print(f"Released. This destroys {counted(done.purged)}.")


def review_(id: HoldId, review_by: ReviewBy = None, json: Json = False) -> None:
    """Record that a hold or restriction is still needed, and move its review date."""
    _show_one(client().review_hold(id, review_by=review_by), json=json)


def review(
    renew: Annotated[list[str] | None, Option(help="Keep this memory for another term. May be repeated.")] = None,
    forget: Annotated[list[str] | None, Option(help="Forget this memory for good. May be repeated.")] = None,
    due_by: Annotated[
        str | None, Option("--due-by", "--due", help="List what is due by then. By default, now.")
    ] = None,
    limit: Annotated[int, Option(help="How many memories to list at most.")] = 200,
    case: Case = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """List the shared memories and the holds that are due for review; or renew or forget some of the memories."""
    if renew or forget:
        _decide(renew or [], forget or [], case, yes=yes, json=json)
        return
    queue = client().review(due_by=due_by, limit=limit)
    if json:
        print_json(queue)
        return
    show_memories(queue.memories, json=False, empty="No memory is due.")
    if queue.memories:
        more = "More may be due. " * (len(queue.memories) == limit)
        console.print(f"{more}Decide with `review --renew ID` or `review --forget ID`.", style="dim")
    _print_holds(queue.holds, empty="No hold is due.")


def _decide(renew: list[str], forget: list[str], case: str | None, *, yes: bool, json: bool) -> None:
    if both := set(renew) & set(forget):
        raise ValueError(f"{min(both)} cannot be both renewed and forgotten. Nothing changed.")
    memory = client()
    if forget and not yes and (derived := memory.forget(forget, case=case, dry_run=True).derived):
        confirm(f"Also forget {counted(derived)} derived from that?", yes=False)
    renewed = [memory.renew(id) for id in renew]
    receipt = memory.forget(forget, case=case) if forget else None
    if json:
        print_json({"renewed": renewed, "receipt": receipt})
        return
    for each in renewed:
        console.print(f"{each.id} is kept until {each.expires_at:%Y-%m-%d}.")
    if receipt:
        show_receipt(receipt, json=False)


def _show_one(hold: "Hold", *, json: bool) -> None:
    print_json(hold) if json else _print_holds([hold], empty="")


def _print_holds(holds: "Sequence[Hold]", *, empty: str) -> None:
    rows = [(h.id, h.kind, h.case, h.owner, f"{h.count:,}", f"{h.review_by:%Y-%m-%d}") for h in holds]
    print_table(("id", "kind", "case", "owner", "memories", "review by"), rows, empty=empty)
