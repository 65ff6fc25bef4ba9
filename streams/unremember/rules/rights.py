"""Who may do what. Every interface and the gate ask here."""

from typing import Any

from unremember.events.facts import State
from unremember.events.governance import Credential
from unremember.model.errors import Refused
from unremember.model.marks import Marker
from unremember.model.operations import Operation
from unremember.model.reasons import Reason
from unremember.model.vocabulary import DEFAULT_PURPOSE


def permit(credential: Credential | None, operation: Operation[Any, Any]) -> Credential:
    if credential is None or credential.revoked_at is not None:
        raise Refused(Reason.UNAUTHENTICATED)
    if not operation.is_for(credential.role):
        raise Refused(Reason.FORBIDDEN, f"The role {credential.role} may not call {operation.name}.")
    if not operation.needs_only(credential.access):
        raise Refused(Reason.FORBIDDEN, f"This credential may only {credential.access}.")
    return credential


def tenant_for(credential: Credential, named: str | None) -> str:
    if named not in (None, credential.tenant) and not credential.operator:
        raise Refused(Reason.FORBIDDEN, "Only the operator may act on another tenant.")
    return named or credential.tenant


def writable_scopes(credential: Credential, marker: Marker) -> tuple[str, ...] | None:
    """None means any. A credential that is bound to people cannot write what everyone would read."""
    if credential.role == "maintainer":
        return (marker.scope(None),)
    return None if credential.scopes is None else tuple(credential.scopes)


def readable_scopes(credential: Credential, marker: Marker) -> tuple[str, ...] | None:
    scopes = writable_scopes(credential, marker)
    return (*scopes, marker.scope(None)) if scopes is not None and credential.role == "agent" else scopes


def scopes_to_search(
    credential: Credential, marker: Marker, subject: str | None, *, all_subjects: bool
) -> tuple[str, ...] | None:
    """The person's scope, or else the shared one, comes first. None means everyone's."""
    if all_subjects:
        if credential.role != "admin" and not (credential.all_subjects and credential.role == "agent"):
            raise Refused(Reason.FORBIDDEN, "This credential may not read across people.")
        return None
    if credential.role == "person" and subject is None:
        return writable_scopes(credential, marker)
    allowed = readable_scopes(credential, marker)
    wanted = tuple(dict.fromkeys([marker.scope(subject), marker.scope(None)]))
    require(_within(wanted[0], allowed))
    return tuple(scope for scope in wanted if _within(scope, allowed))


def purpose_for(credential: Credential, named: str | None) -> str:
    if named is None:
        return credential.purposes[0] if credential.purposes else DEFAULT_PURPOSE
    require(_within(named, credential.purposes))
    return named


def purposes_to_read(credential: Credential, named: str | None, *, searching: bool) -> tuple[str, ...] | None:
    """An agent searches for one purpose at a time; a look-up sees all that its credential is for."""
    if named is not None or (searching and credential.role in ("agent", "admin")):
        return (purpose_for(credential, named),)
    return None if credential.purposes is None else tuple(credential.purposes)


def agent_for(credential: Credential, named: str | None) -> str | None:
    require(credential.agent is None or named in (None, credential.agent))
    return credential.agent or named


def may_read(credential: Credential, marker: Marker, state: State) -> bool:
    return _within(state.scope, readable_scopes(credential, marker)) and _within(state.purpose, credential.purposes)


def may_write(credential: Credential, marker: Marker, scope: str, purpose: str) -> bool:
    return _within(scope, writable_scopes(credential, marker)) and _within(purpose, credential.purposes)


def may_repurpose(credential: Credential) -> bool:
    return credential.role in ("maintainer", "admin")


def own_marks(credential: Credential, marker: Marker) -> list[str]:
    """The marks that a memory must carry for this credential to correct, renew or forget it."""
    if credential.role == "agent":
        return [marker.author(credential.id)]
    return list(writable_scopes(credential, marker) or ())


def owns(credential: Credential, marker: Marker, state: State) -> bool:
    return state.owner == credential.id or all(mark in state.marks for mark in own_marks(credential, marker))


def may_change(credential: Credential, marker: Marker, state: State) -> bool:
    """To correct or renew. Either answers with the memory, so neither may be a way to read what is otherwise closed."""
    if credential.access == "write" and state.author != credential.id:
        return False
    if credential.role == "officer":
        return state.scope == marker.scope(None)
    return owns(credential, marker, state)


def may_inherit(credential: Credential) -> bool:
    """Whether it can look after the shared memories of someone who has left."""
    able = credential.role not in ("person", "auditor") and credential.access == "both"
    return able and credential.scopes is None and credential.revoked_at is None


def require(allowed: bool) -> None:
    if not allowed:
        raise Refused(Reason.FORBIDDEN)


def _within(value: str, allowed: tuple[str, ...] | list[str] | None) -> bool:
    return allowed is None or value in allowed
