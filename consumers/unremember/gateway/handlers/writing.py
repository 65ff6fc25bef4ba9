"""The write path: sign, append to `memory`, and wait for the gate's audit entry."""

import json
from collections.abc import Sequence

from msgspec.structs import replace

from unremember.events import commands
from unremember.events.audit import Entry, position
from unremember.events.views import HIDDEN, Stored
from unremember.events.writes import Write
from unremember.gateway.call import Call, Decided, handles
from unremember.gateway.presenting import problem, record
from unremember.gateway.traffic import traffic_of
from unremember.log import envelopes
from unremember.model import operations as op
from unremember.model import requests
from unremember.model.errors import Pending, Refused
from unremember.model.reasons import Reason
from unremember.model.results import Counted, Outcome, Record
from unremember.rules import admission
from unremember.store import governance, memories


@handles(op.REMEMBER)
def remember(call: Call, request: requests.Remember) -> Record:
    return _only(submit(call, [Write.of(request)], request.timeout))


@handles(op.REMEMBER_MANY)
def remember_many(call: Call, request: requests.RememberMany) -> list[Outcome]:
    checked: list[Write | Outcome] = []
    for item in request.items:
        try:
            checked.append(Write.of(requests.Item.checked(item)))
        except ValueError as error:
            checked.append(Outcome(refused=problem(error)))
    outcomes = iter(submit(call, [each for each in checked if isinstance(each, Write)], request.timeout))
    return [next(outcomes) if isinstance(each, Write) else each for each in checked]


@handles(op.CORRECT)
def correct(call: Call, request: requests.Correct) -> Record:
    """The write carries the memory's names, so that the tagger scans and redacts it under the same terms."""
    target = admission.owned(_stored(call, request.id), call.credential, call.marker)
    state, body = target.state, target.text
    fields = {
        **{name: getattr(body, name) for name in ("key", "subject", "about", "thread", "source")},
        **{name: getattr(state, name) for name in ("type", "purpose")},
        "agent": call.credential.agent or state.agent,
        "metadata": json.loads(body.metadata) if request.metadata is None else request.metadata,
        **{name: getattr(request, name) for name in ("content", "origin", "idempotency_key")},
    }
    write = Write.of(requests.Item.checked({name: value for name, value in fields.items() if value is not None}))
    write = replace(write, corrects=state.id, if_revision=request.if_revision, purge_old=request.purge_old)
    return _only(submit(call, [write], request.timeout))


@handles(op.RENEW)
def renew(call: Call, request: requests.Renew) -> Record:
    ttl = request.ttl and int(request.ttl.total_seconds() * 1e6)
    call.order(call.command(commands.Renew, memory=request.id, ttl=ttl), request.timeout, pending=request.id)
    return _disclosed(call, request.id)


@handles(op.RESOLVE)
def resolve(call: Call, request: requests.Resolve) -> Record:
    call.order(call.command(commands.Resolve, memory=request.id), request.timeout, pending=request.id)
    return _disclosed(call, request.id)


@handles(op.MARK_TURNS)
def mark_turns(call: Call, request: requests.MarkTurns) -> Counted:
    entry = call.order(call.command(commands.MarkTurns, ids=request.ids, stage=request.stage), request.timeout)
    return Counted(count=entry.count or 0)


def submit(call: Call, writes: Sequence[Write], timeout: float) -> list[Outcome]:
    """An outcome for each write. One that was scanned under rules that have changed since is sent once more."""
    entries = _decided(call, writes, timeout)
    if again := [at for at, entry in entries.items() if entry.reason == Reason.POLICY_CHANGED]:
        second = _decided(call, [writes[at] for at in again], timeout)
        entries = {at: entry for at, entry in entries.items() if at not in again}
        entries |= {again[at]: entry for at, entry in second.items()}
    ids = {entry.memory_id for entry in entries.values() if entry.memory_id and entry.reason is None}
    stored = memories.by_id(call.db, call.tenant, ids, call.now) if ids else {}
    return [_outcome(call, write, entries.get(at), stored) for at, write in enumerate(writes)]


def _decided(call: Call, writes: Sequence[Write], timeout: float) -> dict[int, Entry]:
    """By index, the entries that arrived before `timeout` passed with no further one."""
    seen, generation = call.about_to_send(), call.links.deployment.generation
    waiting: dict[str, int] = {}
    entries: dict[int, Entry] = {}
    ids = [_request(call, write) for write in writes]

    def send(part: range) -> None:
        places = call.links.sender.append(envelopes.seal_write(writes[at], call.token) for at in part)
        sent = zip(part, places, strict=True)
        waiting.update({position(generation, *place): at for at, place in sent})

    with traffic_of(call.links).feeds.open(call.tenant, writes, send) as feed:
        for _ in call.steps(seen, timeout, set(ids), lambda: len(writes) - len(entries)):
            # A copy, because a forget in another thread may send what is still held back.
            for entry in governance.outcomes(call.db, call.tenant, [ids[at] for at in waiting.copy().values()]):
                if entry.position in waiting:
                    at = waiting.pop(entry.position)
                    entries[at] = entry
                    feed.decided(at)
            if feed.held_back:
                call.release()
                feed.top_up()
    return entries


def _request(call: Call, write: Write) -> str:
    return call.marker.request(call.token.credential, write.subject, write.request_id)


def _outcome(call: Call, write: Write, entry: Entry | None, stored: dict[str, Stored]) -> Outcome:
    if entry is None:
        return Outcome(refused=problem(Pending(write.corrects or _request(call, write))))
    found = stored.get(entry.memory_id or "")
    if entry.reason is not None or found is None or found.status in HIDDEN:
        return Outcome(refused=problem(Refused(entry.reason or Reason.GONE)))
    if entry.revision not in (None, found.state.revision):
        # It has been overwritten since. The writer gets its own revision, or its next `if_revision` would lose one.
        own = {"content": write.content, "content_is_json": write.content_is_json, "metadata": write.metadata}
        state = replace(found.state, revision=entry.revision, checksum=entry.checksum)
        found = Stored(state, "superseded", replace(found.text, **own))
    return Outcome(memory=record(found), created=entry.action not in ("retry", "repeat"))


def _only(outcomes: Sequence[Outcome]) -> Record:
    memory, refused = outcomes[0].memory, outcomes[0].refused
    if refused is not None:
        raise Pending(refused.id) if refused.id else Decided(refused.reason)
    assert memory is not None
    return memory


def _stored(call: Call, id: str) -> Stored | None:
    return memories.by_id(call.db, call.tenant, [id], call.now).get(id)


def _disclosed(call: Call, id: str) -> Record:
    """The answer holds text that the caller did not send, so it is a read."""
    found = _stored(call, id)
    if found is None or found.status in HIDDEN:
        raise Decided(Reason.GONE)
    call.note([id], action="get", agent=call.credential.agent)
    return record(found)
