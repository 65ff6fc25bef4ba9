"""Credentials and policies."""

import secrets
from collections import Counter

from msgspec.structs import replace

from unremember.engine import policy_change
from unremember.engine.step import policies_from
from unremember.events import commands, topics
from unremember.events.governance import Credential, PolicyFile
from unremember.gateway.call import Call, handles
from unremember.model import governing
from unremember.model import operations as op
from unremember.model.clock import moment
from unremember.model.errors import Refused, Unavailable
from unremember.model.following import OWN_KEY
from unremember.model.oversight import SIGN_OUT, STAFF, InSession, OfSession
from unremember.model.reasons import Reason
from unremember.model.results import Key, PolicyChange, PolicyVersion
from unremember.store import governance


@handles(op.CREATE_KEY)
def create_key(call: Call, request: governing.CreateKey) -> Key:
    with_default = _default_policies(call)
    call.turn_to(request.tenant or call.tenant)
    key = Credential(
        tenant=call.tenant,
        id=secrets.token_hex(6),
        scopes=request.subjects and [call.marker.scope(subject) for subject in request.subjects],
        **request.model_dump(include={"role", "label", "agent", "purposes", "origin", "access", "all_subjects"}),
    )
    call.order(
        call.command(commands.CreateKey, key=key, default_policies=with_default), request.timeout, pending=key.id
    )
    return _key(call, key.id).model_copy(update={"token": call.links.keyring.token(key.tenant, key.id).text})


@handles(op.REVOKE_KEY)
def revoke_key(call: Call, request: governing.RevokeKey) -> Key:
    call.turn_to(request.tenant or call.tenant)
    call.order(call.command(commands.RevokeKey, key=request.id), request.timeout, pending=request.id)
    return _key(call, request.id)


@handles(op.KEYS)
def keys(call: Call, request: governing.InTenant) -> list[Key]:
    call.turn_to(request.tenant or call.tenant)
    return [_shown(each) for each in governance.where(call.db, Credential, call.tenant, "true ORDER BY created_at")]


@handles(OWN_KEY)
def own_key(call: Call, _: governing.Nothing) -> Key:
    return _shown(call.credential)


@handles(STAFF)
def staff(call: Call, request: InSession) -> Key:
    if request.session and governance.outcomes(call.db, call.tenant, [_ending(call, request.session)]):
        raise Refused(Reason.UNAUTHENTICATED)
    return _shown(call.credential)


@handles(SIGN_OUT)
def sign_out(call: Call, request: OfSession) -> Key:
    """The audit entry is what ends the session, at every gateway and for every copy of its cookie."""
    note = call.command(commands.Note, action=SIGN_OUT.name)
    call.order(replace(note, request=_ending(call, request.session)), request.timeout)
    return _shown(call.credential)


def _ending(call: Call, session: str) -> str:
    return call.marker.mark("session", call.credential.id, session)


@handles(op.APPLY_POLICY)
def apply_policy(call: Call, request: governing.ApplyPolicy) -> PolicyChange:
    policies = policies_from(request.text)
    own = request.tenant is not None or not call.credential.operator
    tenants = [request.tenant or call.tenant] if own else governance.followers(call.db)
    foreseen: Counter[str] = Counter()
    for tenant in tenants:
        call.turn_to(tenant)
        if governance.policy_file(call.db, tenant) is None:
            raise ValueError("tenant: does not exist. It comes to be with its first key")
        # A confirmed change is worked out by the gate alone, which halves the time until its memories are hidden.
        if request.dry_run or not request.confirm:
            counts = policy_change.effect(call.db, tenant, policies, 0, call.now).counts
            foreseen.update(counts)
            if request.dry_run:
                call.note(action="preview", detail="policy", count=counts["expire_now"] + counts["expire_soon"])
    now, soon = foreseen["expire_now"], foreseen["expire_soon"]
    if now + soon and not request.dry_run:
        call.turn_to(request.tenant or call.credential.tenant)
        message = f"This would destroy {now:,} memories at once, and {soon:,} more within a week. Nothing changed."
        raise Refused(Reason.NEEDS_CONFIRMATION, f"{message} Confirm to go ahead.", count=now + soon)
    versions, done = (set(), foreseen) if request.dry_run else _applied(call, request, tenants, own=own)
    return PolicyChange(
        applied=not request.dry_run,
        tenants=[tenant for tenant in tenants if tenant != topics.SYSTEM_TENANT],
        version=versions.pop() if len(versions) == 1 else None,
        **{name: done[name] for name in ("expire_now", "expire_soon", "redated")},
    )


def _applied(
    call: Call, request: governing.ApplyPolicy, tenants: list[str], *, own: bool
) -> tuple[set[int | None], Counter[str]]:
    """The versions now in force, and what the gate says that it did."""
    versions: set[int | None] = set()
    done: Counter[str] = Counter()
    for tenant in tenants:
        call.turn_to(tenant)
        command = call.command(commands.ApplyPolicy, text=request.text, own=own, confirmed=request.confirm)
        versions.add(call.order(command, request.timeout).policy_version)
        _, *effects = governance.outcomes(call.db, tenant, [command.request])
        done.update({entry.detail or "": entry.count or 0 for entry in effects})
    return versions, done


@handles(op.POLICIES)
def policies(call: Call, request: governing.InTenant) -> list[PolicyVersion]:
    call.turn_to(request.tenant or call.tenant)
    return [
        PolicyVersion(
            version=file.version,
            applied_at=moment(file.applied_at),
            initiator=file.initiator,
            own=file.own,
            text=file.text,
        )
        for file in governance.where(call.db, PolicyFile, call.tenant, "true ORDER BY version DESC")
    ]


def _default_policies(call: Call) -> str:
    call.release()
    with call.links.view(topics.SYSTEM_TENANT) as view:
        file = governance.policy_file(view.db, topics.SYSTEM_TENANT)
    if file is None:  # Another partition than the operator's key decides it.
        raise Unavailable("gate", "The gate has not stored the default policies yet. Try again soon.")
    return file.text


def _key(call: Call, id: str) -> Key:
    found = governance.one(call.db, Credential, call.tenant, id)
    assert found is not None, "a credential is never removed"
    return _shown(found)


def _shown(key: Credential) -> Key:
    plain = ("id", "tenant", "role", "label", "agent", "purposes", "origin", "access")
    fields = {name: getattr(key, name) for name in plain}
    return Key(created_at=moment(key.created_at), revoked_at=moment(key.revoked_at), **fields)
