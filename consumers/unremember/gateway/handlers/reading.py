"""The read path: gates first, then ranking, then the audit entry, and only then the answer."""

from collections.abc import Sequence
from dataclasses import replace

from unremember.events.views import Stored
from unremember.gateway.call import Call, handles
from unremember.gateway.presenting import record
from unremember.model import operations as op
from unremember.model import requests
from unremember.model.clock import micros
from unremember.model.results import PackedContext, Page, Record
from unremember.model.vocabulary import RECALLED_TYPES
from unremember.rules import packing, rights
from unremember.search.ranking import Hit
from unremember.store import memories
from unremember.store.gates import Sight


@handles(op.RECALL)
def recall(call: Call, request: requests.Recall) -> list[Record]:
    sight = _scoped(call, request, searching=True)
    hits = call.links.search.hits(call.db, sight, request.query, request.limit)
    noted = call.begin_note([hit.id for hit in hits], **_reader(call, request, sight))
    found = _fetched(call, sight, hits)
    noted()
    return found


@handles(op.CONTEXT)
def context(call: Call, request: requests.Context) -> PackedContext:
    candidates = min(max(request.max_tokens // 40, 10), 200)
    sight = _scoped(call, request, searching=True)
    hits = call.links.search.hits(call.db, sight, request.query, candidates)
    found = _fetched(call, sight, [hit for hit in hits if hit.relevant])
    packed = packing.pack(found, request.max_tokens, across_people=request.all_subjects)
    audit(call, request, sight, packed.ids)
    return packed


@handles(op.LIST)
def listing(call: Call, request: requests.Listing) -> Page:
    sight = _scoped(call, request, searching=False)
    statuses = sight.statuses if request.status is None else (request.status,)
    sight = replace(sight, scopes=sight.scopes and sight.scopes[:1], statuses=statuses)
    found = memories.page(call.db, sight, request.after, request.limit, newest_first=request.newest_first)
    return Page(memories=_given(call, request, sight, found), next=next_page(found, request.limit))


@handles(op.GET)
def get(call: Call, request: requests.Get) -> Record | None:
    sight = looking_up(call, request)
    return next(iter(_given(call, request, sight, memories.visible(call.db, sight, [request.id]))), None)


@handles(op.RECHECK)
def recheck(call: Call, request: requests.Recheck) -> list[str]:
    sight = looking_up(call, request)
    ids = memories.usable(call.db, sight, request.ids)
    audit(call, request, sight, ids)
    return ids


@handles(op.GET_VALUES)
def get_values(call: Call, request: requests.GetValues) -> list[Record]:
    purpose = rights.purpose_for(call.credential, request.purpose)
    scopes = rights.scopes_to_search(call.credential, call.marker, request.subject, all_subjects=False)
    sight = Sight(call.tenant, call.now, scopes, (purpose,))
    slots = [call.marker.value(request.subject, request.type, purpose, key) for key in request.keys]
    return _given(call, request, sight, memories.visible_by_mark(call.db, sight, slots))


def looking_up(call: Call, request: requests.Reading) -> Sight:
    """What a read by id may see."""
    purposes = rights.purposes_to_read(call.credential, request.purpose, searching=False)
    return Sight(call.tenant, call.now, rights.readable_scopes(call.credential, call.marker), purposes)


def audit(call: Call, request: requests.Reading, sight: Sight, ids: Sequence[str]) -> None:
    call.note(ids, **_reader(call, request, sight))


def _reader(call: Call, request: requests.Reading, sight: Sight) -> dict[str, str | None]:
    purpose = sight.purposes[0] if sight.purposes and len(sight.purposes) == 1 else None
    detail = None if sight.as_of is None else "as_of"
    return {"agent": rights.agent_for(call.credential, request.agent), "purpose": purpose, "detail": detail}


def next_page(found: Sequence[Stored], limit: int) -> int | None:
    return found[-1].state.seq if len(found) == limit else None


def _given(call: Call, request: requests.Reading, sight: Sight, found: Sequence[Stored]) -> list[Record]:
    audit(call, request, sight, [each.state.id for each in found])
    return [record(each) for each in found]


def _scoped(call: Call, request: requests.Scoped, *, searching: bool) -> Sight:
    credential, marker = call.credential, call.marker
    types = RECALLED_TYPES if request.types is None else tuple(sorted(set(request.types)))
    if searching and not set(types) <= set(RECALLED_TYPES):
        raise ValueError("types: transcripts and checkpoints are never recalled. Use `list`")
    marks = (request.thread and marker.thread(request.thread), request.source and marker.source(request.source))
    return Sight(
        tenant=call.tenant,
        now=call.now,
        scopes=rights.scopes_to_search(credential, marker, request.subject, all_subjects=request.all_subjects),
        purposes=rights.purposes_to_read(credential, request.purpose, searching=searching),
        types=types,
        as_of=micros(request.as_of),
        marks=tuple(filter(None, marks)),
        key_prefix=request.key_prefix,
        where=request.where or {},
        content_where=request.content_where or {},
    )


def _fetched(call: Call, sight: Sight, hits: Sequence[Hit]) -> list[Record]:
    """The cache only proposes. What is served passes the gates in Postgres once more."""
    scores = {hit.id: hit.score for hit in hits}
    found = memories.visible(call.db, sight, list(scores)) if scores else []
    return [record(each, scores[each.state.id]) for each in found]
