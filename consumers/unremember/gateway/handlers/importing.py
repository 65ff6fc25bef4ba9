"""Tells an import which retention its rows would get, and which of them this tenant has seen before."""

from unremember.engine.step import policies_of
from unremember.events.views import HIDDEN
from unremember.gateway.call import Call, handles
from unremember.model.clock import moment
from unremember.model.durations import MICROSECOND
from unremember.model.importing import PREVIEW_IMPORT, Preview, Previewed, Retention
from unremember.rules import rights
from unremember.rules.policy import Case
from unremember.store import ledger, memories


@handles(PREVIEW_IMPORT)
def preview_import(call: Call, request: Preview) -> Previewed:
    credential, now = call.credential, call.now
    policies, _ = policies_of(call.db, call.tenant)
    usual = rights.purpose_for(credential, None)
    terms = [
        policies.terms(
            Case(credential.agent or kind.agent, kind.type, kind.purpose or usual, kind.personal, frozenset())
        )
        for kind in request.kinds
    ]
    stored = memories.by_id(call.db, call.tenant, request.ids, now)
    readable = {id: each for id, each in stored.items() if rights.may_read(credential, call.marker, each.state)}
    gone = {id for id, each in readable.items() if each.status in HIDDEN}
    gone.update(ledger.revoked(call.db, call.tenant, set(request.ids)))
    call.note(count=len(request.ids), agent=credential.agent)
    return Previewed(
        now=moment(now),
        retentions=[Retention(length=each.retention * MICROSECOND, has_policy=bool(each.policy_ids)) for each in terms],
        present=sorted(readable.keys() - gone),
        gone=sorted(gone),
    )
