"""Records what needs no decision: reads, previews, and calls that the gateway refused."""

from collections.abc import Iterable

from unremember.engine.step import Step
from unremember.events.commands import Command, Note
from unremember.store import disclosures

_COPIED = ("reason", "detail", "memory_ids", "count", "agent", "purpose", "due")


def look_up(step: Step, commands: Iterable[Command]) -> None:
    """Once for all reads of a step, and before the step purges any of their memories."""
    if ids := {id for command in commands if isinstance(command, Note) for id in command.memory_ids}:
        step.labels = disclosures.labels(step.db, ids)


def note(step: Step, command: Note) -> None:
    given = [step.labels[id] for id in command.memory_ids if id in step.labels]
    step.answer(
        command,
        command.action,
        policy_ids=sorted({policy for policies, _ in given for policy in policies}),
        pii_categories=sorted({category for _, categories in given for category in categories}),
        **{name: getattr(command, name) for name in _COPIED},
    )
    if command.action == "command":
        step.litter()  # Whatever was put on the topic may have been text.
