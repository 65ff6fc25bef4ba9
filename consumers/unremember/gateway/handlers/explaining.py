"""`explain`: where a claim came from, how it changed, and which rule set its deadline."""

from collections.abc import Iterator

from unremember.events.views import HIDDEN, Stored
from unremember.gateway.call import Call, handles
from unremember.gateway.handlers.reading import audit, looking_up
from unremember.gateway.presenting import record, revisions
from unremember.model import operations as op
from unremember.model import requests
from unremember.model.clock import moment
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.model.results import Decision, Explanation, Relative
from unremember.rules import rights
from unremember.store import disclosures, lineage, memories

_MOST = 200


@handles(op.EXPLAIN)
def explain(call: Call, request: requests.Get) -> Explanation:
    db, tenant, sight = call.db, call.tenant, looking_up(call, request)

    def readable(found: Stored) -> bool:
        wanted = request.purpose in (None, found.state.purpose)
        return wanted and found.status not in HIDDEN and rights.may_read(call.credential, call.marker, found.state)

    memory = memories.by_id(db, tenant, [request.id], call.now).get(request.id)
    if memory is None or not readable(memory):
        raise Refused(Reason.NOT_FOUND)
    state = memory.state
    sources = lineage.family(db, [state.id], upwards=True, limit=_MOST + 2)[1:]
    descendants = lineage.family(db, [state.id], limit=_MOST + 2)[1:]
    same_key = memories.in_slots(db, tenant, [state.slot], call.now) if state.slot else []
    rivals = [each.id for each in sorted(same_key, key=lambda each: each.valid_from) if each.id != state.id]
    stored = memories.by_id(db, tenant, [*sources, *descendants, *rivals[-_MOST:]], call.now)
    # History is no way around the scope: one person's memory is not shown beside a shared one, or another's.
    near = (state.scope, call.marker.scope(None))
    shown = {id: record(each) for id, each in stored.items() if readable(each) and each.state.scope in near}

    def relative(id: str) -> Relative:
        if id not in stored:
            return Relative(id=id, status="purged")
        return Relative(
            id=id, status=stored[id].status, derived_from=stored[id].state.derived_from, memory=shown.get(id)
        )

    explanation = Explanation(
        memory=record(memory),
        sources=[relative(id) for id in sources[:_MOST]],
        descendants=[relative(id) for id in descendants[:_MOST]],
        rivals=[relative(id) for id in rivals[-_MOST:]],
        revisions=revisions(memories.revisions(db, [state])[state.id]),
        decisions=[
            Decision(at=moment(entry.at), **{name: getattr(entry, name) for name in _OF_DECISION})
            for entry in disclosures.decisions(db, tenant, state.id, _MOST)
        ],
        rules=list(_rules(memory, call.now)),
        truncated=max(len(sources), len(descendants), len(rivals)) > _MOST,
    )
    audit(call, request, sight, [state.id, *shown])
    return explanation


_OF_DECISION = ("action", "initiator", "policy_ids", "policy_version")
_LIMITS = {
    "policy": "the policy {} allows no longer",
    "source": "it may not outlive its source {}",
    "ttl": "its writer asked for no longer",
    "default": "no policy matches it, so the default applies",
}
_STATUSES = {
    "superseded": "A newer value of its key, of at least the same trust, has taken its place.",
    "stale": "One of its sources has been superseded or corrected, so it should be derived again.",
    "conflicted": "Another current value of its key contradicts it. `resolve` settles which one holds.",
}


def _rules(memory: Stored, now: int) -> Iterator[str]:
    state = memory.state
    kind, _, name = state.limited_by.partition(":")
    yield f"It expires on {moment(state.expires_at):%Y-%m-%d at %H:%M} UTC, because {_LIMITS[kind].format(name)}."
    yield f"It is then purged by {state.strategy}."
    if state.legal_basis:
        yield f"Its policy gives the legal basis: {state.legal_basis}"
    if state.review_by is not None:
        yield f"It is due for review on {moment(state.review_by):%Y-%m-%d}."
    if state.keep_until:
        yield f"A legal minimum keeps it until {moment(state.keep_until):%Y-%m-%d}, hidden if it is forgotten."
    inherited = ", the lowest of its own and its sources'" if state.derived_from else ""
    yield f"Its trust is {state.origin}{inherited}, and it may be used for the purpose {state.purpose}."
    if state.valid_from > now:
        yield f"It is not served before it takes effect, on {moment(state.valid_from):%Y-%m-%d}."
    if state.valid_to is not None:
        yield f"It is valid until {moment(state.valid_to):%Y-%m-%d}. After that, only a read with `as_of` finds it."
    if state.superseded_at is not None and state.superseded_at > now:
        yield f"A newer value of its key takes its place on {moment(state.superseded_at):%Y-%m-%d}."
    if memory.status in _STATUSES:
        yield _STATUSES[memory.status]
