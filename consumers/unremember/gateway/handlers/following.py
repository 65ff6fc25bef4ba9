"""Long polls: for revocations, for changes to memories, and for the outcome of a write that went straight to Kafka."""

from collections.abc import Iterator

from unremember.events.governance import Credential
from unremember.gateway.call import Call, handles
from unremember.gateway.presenting import record
from unremember.model import following as f
from unremember.model.errors import Pending
from unremember.model.vocabulary import RECALLED_TYPES
from unremember.rules import rights
from unremember.store import changes, governance, memories
from unremember.store.gates import Sight


@handles(f.CHANGES)
def revocations(call: Call, request: f.Polling) -> f.Changes:
    after = request.after
    for _ in _chances(call, request.wait):
        found = changes.since(call.db, call.tenant, after, with_added=False)
        if after is None or found.more or found.reset or found.requested or found.revoked or found.outdated:
            break
        after = found.cursor
    _still_permitted(call)
    return f.Changes(
        cursor=found.cursor,
        more=found.more,
        reset=found.reset,
        revoked=found.revoked,
        outdated=list(dict.fromkeys(found.outdated)),
        awaited=found.requested or bool(found.revoked),
    )


@handles(f.WATCH)
def watch(call: Call, request: f.Watching) -> f.Watched:
    """The trail only proposes ids. What is served passes the gates, like any read."""
    purpose, agent = (
        rights.purpose_for(call.credential, request.purpose),
        rights.agent_for(call.credential, request.agent),
    )
    scopes = rights.scopes_to_search(call.credential, call.marker, request.subject, all_subjects=False)
    types = RECALLED_TYPES if request.types is None else tuple(request.types)
    after = request.after
    for _ in _chances(call, request.wait):
        found = changes.since(call.db, call.tenant, after, with_added=True)
        sight = Sight(call.tenant, call.now, scopes and scopes[:1], (purpose,), types, key_prefix=request.key_prefix)
        touched = [*found.added, *found.outdated]
        served = memories.visible(call.db, sight, touched) if touched else []
        ids = [each.state.id for each in served]
        gone = sorted({*found.revoked, *found.outdated}.difference(ids))
        if after is None or found.more or found.reset or served or gone:
            break
        after = found.cursor
    _still_permitted(call)
    if ids:
        call.note(ids, action="list", detail="watch", agent=agent, purpose=purpose)
    shown = [record(each) for each in served]
    return f.Watched(cursor=found.cursor, more=found.more, reset=found.reset, memories=shown, gone=gone)


@handles(f.OUTCOME)
def outcome(call: Call, request: f.AskOutcome) -> f.WriteOutcome:
    id = call.marker.request(call.token.credential, request.subject, request.idempotency_key)
    for _ in _chances(call, request.timeout):
        if entries := governance.outcomes(call.db, call.tenant, [id]):
            last = entries[-1]
            state = "accepted" if last.reason is None else "refused"
            return f.WriteOutcome(state=state, id=last.memory_id, reason=last.reason, position=last.position)
    raise Pending(id)


def _chances(call: Call, wait: float) -> Iterator[None]:
    """A chance to look at once, and another whenever the gate may have decided more. It holds no connection."""
    seen = call.about_to_send()
    yield
    yield from call.steps(seen, wait)


def _still_permitted(call: Call) -> None:
    """The key may have been revoked or narrowed while the call waited."""
    now = rights.permit(governance.one(call.db, Credential, call.tenant, call.credential.id), call.operation)
    rights.require(now.scopes == call.credential.scopes)
