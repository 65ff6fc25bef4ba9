"""Remembering, recalling, listing and forgetting from a terminal."""

import json as jsonlib
import sys
from itertools import islice
from typing import Annotated, Any

import typer
from typer import Argument, Option

from unremember.cli.access import client, given
from unremember.cli.commands import DAILY, add
from unremember.cli.output import Json, Yes, confirm, print_json
from unremember.cli.showing import show_memories, show_receipt
from unremember.model.counting import counted
from unremember.model.vocabulary import Derivation, Origin, Type

PANEL = DAILY
Subject = Annotated[str | None, Option(help="Whose personal memories. Without it, the shared ones.")]
Purpose = Annotated[str | None, Option(help="By default, the credential's.")]
Agent = Annotated[str | None, Option(help="The agent's name.")]
Thread = Annotated[str | None, Option(help="A conversation's id.")]
Source = Annotated[str | None, Option(help="An outside id, such as a ticket.")]
Where = Annotated[str | None, Option(help='Conditions on metadata, as JSON: {"priority": {"gte": 2}}.')]
AsOf = Annotated[str | None, Option(help="What was valid at this time, such as 2026-03-01.")]
AllSubjects = Annotated[bool, Option("--all-subjects", help="Across people, if the credential may.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")]
Case = Annotated[str | None, Option(help="Your reference for the request. It stands in the audit trail.")]


def register(app: typer.Typer) -> None:
    add(app, PANEL, remember, recall, list_, forget, receipt)


def remember(
    content: Annotated[str, Argument(help="The text, or - to read it from standard input.")],
    subject: Subject = None,
    key: Annotated[str | None, Option(help="The fact that it states. A newer value supersedes it.")] = None,
    type: Annotated[Type | None, Option(help="By default, semantic.")] = None,
    origin: Annotated[Origin | None, Option(help="By default, agent_inference.")] = None,
    ttl: Annotated[str | None, Option(help="Keep it no longer than this, such as 30d or 12h.")] = None,
    expires_at: Annotated[str | None, Option(help="Like --ttl, as a moment.")] = None,
    about: Annotated[list[str] | None, Option(help="Another person that it describes. May be repeated.")] = None,
    derived_from: Annotated[list[str] | None, Option(help="The id of a source. May be repeated.")] = None,
    derivation: Annotated[Derivation | None, Option(help="How it was made from its sources.")] = None,
    shared: Annotated[bool, Option("--shared", help="Confirm that a merge of several people's is shared.")] = False,
    metadata: Annotated[str | None, Option(help="A JSON object.")] = None,
    valid_from: Annotated[str | None, Option(help="When it takes effect.")] = None,
    valid_to: Annotated[str | None, Option(help="When it stops being true.")] = None,
    agent: Agent = None,
    purpose: Purpose = None,
    thread: Thread = None,
    source: Source = None,
    idempotency_key: Annotated[str | None, Option(help="Makes a retry safe.")] = None,
    json: Json = False,
) -> None:
    """Store a memory."""
    fields = given(subject=subject, key=key, type=type, origin=origin, ttl=ttl, about=about, derived_from=derived_from)
    fields |= given(metadata=parsed("metadata", metadata), valid_from=valid_from, valid_to=valid_to, agent=agent)
    fields |= given(purpose=purpose, thread=thread, source=source, idempotency_key=idempotency_key)
    fields |= given(expires_at=expires_at, derivation=derivation, shared=shared)
    memory = client().remember(typed_or_piped(content), **fields)
    print_json(memory) if json else show_memories([memory], json=False, empty="")


def recall(
    query: Annotated[str, Argument(help="A question, or a few words.")],
    subject: Annotated[str | None, Option(help="Search this person's memories, beside the shared ones.")] = None,
    limit: Annotated[int, Option(help="How many at most.")] = 10,
    where: Where = None,
    as_of: AsOf = None,
    purpose: Purpose = None,
    agent: Agent = None,
    all_subjects: AllSubjects = False,
    json: Json = False,
) -> None:
    """Search memories."""
    scope = given(subject=subject, where=parsed("where", where), as_of=as_of, purpose=purpose, agent=agent)
    found = client().recall(query, limit=limit, all_subjects=all_subjects, **scope)
    show_memories(found, json=json, empty=_nothing(subject, all_subjects))


def list_(
    subject: Subject = None,
    limit: Annotated[int | None, Option(min=1, help="By default, all.")] = None,
    type: Annotated[list[str] | None, Option(help="Only this type. May be repeated.")] = None,
    status: Annotated[str | None, Option(help="Only the stale or the conflicted ones.")] = None,
    where: Where = None,
    as_of: AsOf = None,
    purpose: Purpose = None,
    thread: Thread = None,
    source: Source = None,
    all_subjects: AllSubjects = False,
    json: Json = False,
) -> None:
    """List one person's memories, or the shared ones, oldest first."""
    scope = given(subject=subject, types=type, status=status, where=parsed("where", where), as_of=as_of)
    found = client().list(all_subjects=all_subjects, **scope, **given(purpose=purpose, thread=thread, source=source))
    show_memories(islice(found, limit), json=json, empty=_nothing(subject, all_subjects))


def forget(
    ids: Annotated[list[str] | None, Argument(help="Memories' ids.")] = None,
    subject: Annotated[str | None, Option(help="All of this person's.")] = None,
    source: Source = None,
    thread: Thread = None,
    agent: Agent = None,
    case: Case = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Forget the memories that match all that you give, and all that was derived from them. There is no undo."""
    memory, fields = client(), given(subject=subject, source=source, thread=thread, agent=agent, case=case)
    # Named memories are what the user has seen. A selection may reach further than they think.
    if not (ids or dry_run or yes) and (count := memory.forget(dry_run=True, **fields).count):
        confirm(f"Forget {counted(count)} for good?", yes=False)
    show_receipt(memory.forget(ids or None, dry_run=dry_run, **fields), json=json)


def receipt(id: Annotated[str, Argument(help="The receipt's id.")], json: Json = False) -> None:
    """Show how far a request to forget has come."""
    show_receipt(client().receipt(id), json=json)


def parsed(option: str, text: str | None) -> Any:
    try:
        return None if text is None else jsonlib.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f'--{option} must be JSON, such as {{"team": "billing"}}.') from None


def typed_or_piped(content: str) -> str:
    if content != "-":
        return content
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise ValueError("Standard input is not UTF-8, so nothing was stored.") from None


def _nothing(subject: str | None, all_subjects: bool) -> str:
    return "No memories." if subject or all_subjects else "No shared memories. For a person's, add --subject."
