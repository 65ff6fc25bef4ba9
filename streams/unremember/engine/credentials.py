"""Creating and revoking credentials, and offboarding the person behind some."""

from collections.abc import Sequence

from msgspec.structs import replace

from unremember.engine import consequences, forgetting, policy_change
from unremember.engine.step import Step
from unremember.events.commands import Command, CreateKey, Offboard, RevokeKey
from unremember.events.facts import State
from unremember.events.governance import Credential
from unremember.model.errors import Refused
from unremember.model.marks import Marker
from unremember.model.reasons import Reason
from unremember.rules import rights
from unremember.store import governance, memories
from unremember.store.database import Database, array
from unremember.store.gates import STATUS, carrying


def create(step: Step, command: CreateKey) -> None:
    """A tenant comes to be with its first credential."""
    if governance.policy_file(step.db, command.tenant) is None:
        policy_change.store(step, replace(command, request=""), command.default_policies, version=1, own=False)
    if governance.one(step.db, Credential, command.tenant, command.key.id) is None:
        step.emit(replace(command.key, created_at=step.now))
        step.answer(command, "key_created", target=command.key.id, detail=command.key.role, agent=command.key.agent)


def revoke(step: Step, command: RevokeKey) -> None:
    key = _revocable(step, command, command.key)
    step.emit(replace(key, revoked_at=key.revoked_at or step.now))
    step.answer(command, "key_revoked", target=key.id, detail=key.role)


def offboard(step: Step, command: Offboard) -> None:
    """Access ends, personal memories are deleted and never promoted, and shared ones get a new owner and a review."""
    tenant, scope = command.tenant, command.forget.scope
    keys = [_revocable(step, command, id) for id in command.keys]
    heir = governance.one(step.db, Credential, tenant, command.new_owner)
    if heir is None or not rights.may_inherit(heir) or heir.id in command.keys:
        raise Refused(Reason.UNFIT_OWNER)
    forgetting.forget(step, command.forget)
    for key in keys:
        step.emit(replace(key, revoked_at=key.revoked_at or step.now))
        step.note(command, "key_revoked", target=key.id, detail=key.role)
    for key in governance.where(
        step.db, Credential, tenant, "revoked_at IS NULL AND %(scope)s = ANY(scopes)", scope=scope
    ):
        step.emit(replace(key, scopes=[each for each in key.scopes or () if each != scope]))
        step.note(command, "key_narrowed", target=key.id, detail=key.role)
    step.note(command, "access_revoked", count=len(keys), target=command.forget.request)
    shared = left_behind(step.db, tenant, step.keyring.marker(tenant), scope, command.keys, step.now)
    for state in shared:
        consequences.change(step, replace(state, owner=heir.id, review_by=step.now), "reassign")
    step.answer(command, "memory_resolved", count=len(shared), target=command.forget.request)


def left_behind(
    db: Database, tenant: str, marker: Marker, scope: str | None, keys: Sequence[str], now: int
) -> list[State]:
    """The living shared memories that these credentials own, or that are about the person with this scope."""
    candidates = f"(SELECT * FROM {carrying('everyone')} WHERE m.owner = ANY(%(keys)s::text[]) OR m.has_people) m"
    parameters = memories.present(tenant, now, everyone=array([marker.scope(None)]), keys=array(keys))
    return [
        each.state
        for each in memories.select(db, candidates, f"{STATUS} NOT IN ('revoked', 'purged')", parameters)
        if each.state.owner in keys or scope in [marker.scope(name) for name in each.text.about]
    ]


def _revocable(step: Step, command: Command, id: str) -> Credential:
    key = governance.one(step.db, Credential, command.tenant, id)
    if key is None:
        raise Refused(Reason.NOT_FOUND)
    # The operator's token derives from the keyring, and is the only way back in.
    rights.require(not key.operator)
    return key
