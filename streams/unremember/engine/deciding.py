"""Hands each command to the code that decides it, and turns a refusal into its audit entry."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from unremember.engine import (
    admitting,
    credentials,
    forgetting,
    holding,
    noting,
    policy_change,
    receipts,
    ticking,
    upkeep,
)
from unremember.engine.step import Step
from unremember.events import commands as c
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.store.database import Unstorable

# A handler raises Refused before it emits anything. The name is the action under which a refusal is recorded.
_HANDLERS: dict[type[c.Command], tuple[str, Callable[[Step, Any], None]]] = {
    c.Writes: ("remember", admitting.decide),
    c.Note: ("note", noting.note),
    c.Forget: ("forget", forgetting.forget),
    c.Readmit: ("readmit", forgetting.readmit),
    c.Offboard: ("offboard", credentials.offboard),
    c.CreateKey: ("key_created", credentials.create),
    c.RevokeKey: ("key_revoked", credentials.revoke),
    c.PlaceHold: ("hold", holding.place),
    c.ReviewHold: ("hold_reviewed", holding.review),
    c.ReleaseHold: ("release", holding.release),
    c.Renew: ("renew", upkeep.renew),
    c.Resolve: ("resolve", upkeep.resolve),
    c.MarkTurns: ("turn", upkeep.mark_turns),
    c.ApplyPolicy: ("policy", policy_change.apply),
    c.Tick: ("tick", ticking.tick),
    c.Pad: ("pad", ticking.pad),
    c.Progress: ("receipt", receipts.progress),
    c.RecordBackup: ("backup", receipts.record_backup),
    c.UpdateCopy: ("copy", receipts.update_copy),
}


def together(step: Step, commands: list[c.Command]) -> None:
    noting.look_up(step, commands)
    for command in _merged(commands):
        _decide(step, command)


def singly(step: Step, commands: list[c.Command]) -> None:
    """After Postgres has rejected a batch: find the offender, refuse it, and decide the others."""
    noting.look_up(step, commands)
    for command in commands:
        for part in _parts(command):
            try:
                with step.undoable():
                    _decide(step, part)
            except Unstorable:
                if isinstance(part, c.Writes):
                    refusal = replace(part.writes[0], write=None, reason=Reason.UNSTORABLE.value)
                    _decide(step, replace(part, writes=[refusal]))
                else:
                    _refuse(step, replace(part, case=None), Refused(Reason.UNSTORABLE))


def _decide(step: Step, command: c.Command) -> None:
    step.advance()
    try:
        if command.credential is not None and not isinstance(command, c.Note):
            step.credential(command)
        _HANDLERS[type(command)][1](step, command)
    except Refused as refusal:
        _refuse(step, command, refusal)


def _refuse(step: Step, command: c.Command, refusal: Refused) -> None:
    action = command.kind if isinstance(command, c.Forget) else _HANDLERS[type(command)][0]
    step.answer(command, action, reason=refusal.reason.value, count=refusal.count)


def _merged(commands: list[c.Command]) -> Iterator[c.Command]:
    """Neighbouring batches of one tenant's writes become one, which takes one set of queries."""
    for batch, group in groupby(commands, lambda each: isinstance(each, c.Writes) and (each.tenant, each.embedder)):
        run: list[Any] = list(group)
        yield from [replace(run[0], writes=[write for each in run for write in each.writes])] if batch else run


def _parts(command: c.Command) -> list[c.Command]:
    if isinstance(command, c.Writes):
        return [replace(command, writes=[write]) for write in command.writes]
    return [command]
