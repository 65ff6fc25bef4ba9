"""Using and looking after single memories: get, context, recheck, explain, correct, renew and resolve."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from unremember.cli.access import client, given
from unremember.cli.commands import DAILY, add
from unremember.cli.commands.daily import Agent, AllSubjects, AsOf, Purpose, Where, parsed, typed_or_piped
from unremember.cli.output import Json, console, plain, print_json, print_table
from unremember.cli.showing import show_memories
from unremember.model.content import as_text
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.model.vocabulary import Origin

if TYPE_CHECKING:
    from unremember.model.results import Record

PANEL = DAILY
MemoryId = Annotated[str, Argument(help="A memory's id.")]


def register(app: typer.Typer) -> None:
    add(app, PANEL, get, context, recheck, explain, correct, renew, resolve)


def get(id: MemoryId, purpose: Purpose = None, agent: Agent = None, json: Json = False) -> None:
    """Show one memory, if it may still be used."""
    found = client().get(id, purpose=purpose, agent=agent)
    if found is None:
        raise Refused(
            Reason.NOT_FOUND, "No memory with that id may be used. `explain` shows a superseded or stale one."
        )
    _show(found, json=json)


def context(
    query: Annotated[str, Argument(help="A question, or a few words.")],
    subject: Annotated[str | None, Option(help="Use this person's memories, beside the shared ones.")] = None,
    max_tokens: Annotated[int, Option(help="How much of the prompt it may take.")] = 1500,
    where: Where = None,
    as_of: AsOf = None,
    purpose: Purpose = None,
    agent: Agent = None,
    all_subjects: AllSubjects = False,
    json: Json = False,
) -> None:
    """Print the relevant memories as quoted data for a prompt."""
    scope = given(subject=subject, where=parsed("where", where), as_of=as_of, purpose=purpose, agent=agent)
    packed = client().context(query, max_tokens=max_tokens, all_subjects=all_subjects, **scope)
    print_json(packed) if json else print(packed.text)


def recheck(
    ids: Annotated[list[str], Argument(help="Memories' ids.")],
    purpose: Purpose = None,
    agent: Agent = None,
    json: Json = False,
) -> None:
    """Print those of the ids that may still be used, one a line."""
    usable = client().recheck(ids, purpose=purpose, agent=agent)
    print_json(usable) if json else sys.stdout.writelines(f"{id}\n" for id in usable)


def explain(id: MemoryId, purpose: Purpose = None, agent: Agent = None, json: Json = False) -> None:
    """Show where a memory came from, how it changed, and which rule set its deadline."""
    story = client().explain(id, purpose=purpose, agent=agent)
    if json:
        print_json(story)
        return
    _show(story.memory, json=False)
    console.print(plain("\n" + "\n".join(story.rules)))
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("id", "status", title): [
            (each.id, each.status, each.memory and as_text(each.memory.content)) for each in relatives
        ]
        for title, relatives in (
            ("source", story.sources),
            ("derived from it", story.descendants),
            ("other value of its key", story.rivals),
        )
    }
    tables["UTC", "revision", "earlier wording"] = [
        (f"{each.at:%Y-%m-%d %H:%M}", each.revision, as_text(each.content)) for each in story.revisions[:-1]
    ]
    tables["UTC", "decision", "by"] = [(f"{d.at:%Y-%m-%d %H:%M}", d.action, d.initiator) for d in story.decisions]
    for columns, rows in tables.items():
        if rows:
            console.print()
            print_table(columns, rows, empty="")
    if story.truncated:
        console.print("\nOnly its nearest relatives are shown.")


def correct(
    id: MemoryId,
    content: Annotated[str, Argument(help="The new text, or - to read it from standard input.")],
    if_revision: Annotated[int | None, Option(help="Only if this is still its revision.")] = None,
    purge_old: Annotated[bool, Option("--purge-old", help="Also purge the earlier revisions.")] = False,
    metadata: Annotated[str | None, Option(help="A JSON object. By default, the metadata stays.")] = None,
    origin: Annotated[Origin | None, Option(help="Can lower its trust, and never raises it.")] = None,
    json: Json = False,
) -> None:
    """Give a memory a new revision. Its deadline stays, and what was derived from it goes stale."""
    fields = given(if_revision=if_revision, purge_old=purge_old, metadata=parsed("metadata", metadata), origin=origin)
    _show(client().correct(id, typed_or_piped(content), **fields), json=json)


def renew(
    id: MemoryId,
    ttl: Annotated[str | None, Option(help="Keep it no longer than this, such as 30d or 12h.")] = None,
    json: Json = False,
) -> None:
    """Restart a memory's retention, within its policy and its sources' deadlines."""
    _show(client().renew(id, ttl=ttl), json=json)


def resolve(id: MemoryId, json: Json = False) -> None:
    """Settle a conflict in this memory's favour. `list --status conflicted` shows the open ones."""
    _show(client().resolve(id), json=json)


def _show(memory: "Record", *, json: bool) -> None:
    print_json(memory) if json else show_memories([memory], json=False, empty="")
