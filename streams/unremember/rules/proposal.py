"""Turns a write into the memory that it would become: identity from its credential, the rest also from its sources."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from unremember.events.commands import Tagged
from unremember.events.facts import Body, State
from unremember.events.governance import Credential
from unremember.events.views import Stored
from unremember.events.writes import Write
from unremember.model.clock import earliest
from unremember.model.content import canonical
from unremember.model.errors import Refused
from unremember.model.marks import Marker
from unremember.model.reasons import Reason
from unremember.model.vocabulary import RANK, Derivation, Origin, least_trusted
from unremember.rules import rights
from unremember.rules.inheritance import outdated_at

UNKNOWN_START = 0


class Proposal(NamedTuple):
    write: Write
    state: State  # Without its number and its terms.
    body: Body
    sources: list[State]
    repurposed: bool
    highest_origin: Origin  # What its writer may claim.


def checksum(write: Write, marker: Marker) -> str:
    return marker.mark("checksum", str(write.content_is_json), canonical(write.content, write.content_is_json))


def as_correction(write: Write, target: Stored, credential: Credential) -> Write:
    """A correction changes what a memory says, never whose it is or where it came from, and cannot raise its trust."""
    state, body = target.state, target.text
    return replace(
        write,
        origin=least_trusted([state.origin, write.origin or credential.origin]),
        valid_from=state.valid_from if state.dated else None,
        replace=state.replaceable,
        derived_from=[],
        **{name: getattr(body, name) for name in ("key", "subject", "about", "thread", "source")},
        **{name: getattr(state, name) for name in ("type", "pipeline", "purpose", "valid_to")},
    )


def propose(
    tagged: Tagged, write: Write, credential: Credential, sources: Sequence[Stored], marker: Marker, now: int
) -> Proposal:
    """Raises Refused where the credential may not write this."""
    if write.origin is not None and RANK[write.origin] > RANK[credential.origin]:
        raise Refused(Reason.ORIGIN_TOO_HIGH)
    parents = [source.state for source in sources]
    subject, about = _people(write, sources, marker)
    purpose, repurposed = _purpose(write, credential, parents)
    scope = marker.scope(subject)
    rights.require(rights.may_write(credential, marker, scope, purpose))
    agent = rights.agent_for(credential, write.agent)
    origin = least_trusted([write.origin or "agent_inference", credential.origin, *(each.origin for each in parents)])

    # A turn is deleted once it is extracted, so what was extracted must answer for the turn's thread and source.
    turns = [source.text for source in sources if source.state.type == "transcript"]
    threads = [each for each in (write.thread, *(turn.thread for turn in turns)) if each is not None]
    outside = [each for each in (write.source, *(turn.source for turn in turns)) if each is not None]
    thread, source = next(iter(threads), None), next(iter(outside), None)
    people = about if subject is None else [subject, *about]
    slot = _slot(write, subject, purpose, marker)
    # The scope and the author come first, where a correction looks for them.
    marks = [scope, marker.author(credential.id), *map(marker.person, people), *tagged.identifiers]
    marks += [*map(marker.thread, threads), *map(marker.source, outside)]
    # Whoever captured a turn can forget what came of it, although a worker with another key has extracted it.
    marks += [marker.author(each.author) for each in parents if each.type == "transcript"]
    marks += [mark for mark in (slot, agent and marker.agent(agent)) if mark]

    recorded_at = now if write.recorded_at is None else min(now, write.recorded_at)
    stated_time = write.recorded_at if write.valid_from is None else write.valid_from
    wording = marker.wording(canonical(write.content, write.content_is_json))
    echoes = [marker.mark("echo", wording, each) for each in (scope, *map(marker.scope, about))]
    is_event = write.type == "episodic" and (thread, source, stated_time) != (None, None, None)
    digest, lineage = checksum(write, marker), list(dict.fromkeys(write.derived_from))
    same = (digest, write.type, scope, slot, origin, purpose, source, thread, str(stated_time), str(write.valid_to))
    state = State(
        tenant=credential.tenant,
        id=tagged.request,
        seq=0,
        type=write.type,
        turn="captured" if write.type == "transcript" else None,
        scope=scope,
        marks=list(dict.fromkeys(marks)),
        slot=slot,
        replaceable=write.replace,
        checksum=digest,
        fingerprint=marker.mark("fingerprint", *same, canonical(write.metadata, True), *sorted(lineage), None, *about),
        echo=echoes[0],
        echoes=echoes,
        episode=marker.mark("episode", echoes[0], thread, source, str(stated_time)) if is_event else None,
        author=credential.id,
        owner=credential.id,
        agent=agent,
        pipeline=write.pipeline,
        origin=origin,
        stated_at=_stated_at(write, origin, parents, now),
        derived_from=lineage,
        derivation=write.derivation or (_derivation(write, parents) if parents else None),
        purpose=purpose,
        has_people=bool(people),
        pii_categories=tagged.categories,
        recorded_at=recorded_at,
        valid_from=_valid_from(write, recorded_at),
        dated=stated_time is not None,
        valid_to=write.valid_to,
        clock_start=recorded_at,
        own_limit=earliest(write.expires_at, None if write.ttl_micros is None else recorded_at + write.ttl_micros),
    )
    state.stale_at = outdated_at(state, parents)
    body = Body(
        tenant=state.tenant,
        id=state.id,
        revision=1,
        at=recorded_at,
        content=write.content,
        content_is_json=write.content_is_json,
        metadata=write.metadata,
        subject=subject,
        about=about,
        key=write.key,
        source=source,
        thread=thread,
        dimensions=tagged.dimensions,
        vectors=tagged.vectors,
    )
    return Proposal(write, state, body, parents, repurposed, credential.origin)


def _people(write: Write, sources: Sequence[Stored], marker: Marker) -> tuple[str | None, list[str]]:
    """What is derived from one person's memories stays theirs. Only several people's can merge into a shared one."""
    # By scope, since one name can be spelt in two Unicode forms.
    owners = list({each.state.scope: each.text.subject for each in sources if each.text.subject is not None}.values())
    named = {marker.scope(name) for name in (write.subject, *owners) if name is not None}
    about = [*write.about, *(person for each in sources for person in each.text.about)]
    if write.shared and len(owners) > 1:
        subject, about = None, [*owners, *about]
    elif len(named) > 1 or (owners and write.shared):
        raise Refused(Reason.MIXED_SUBJECTS)
    else:
        subject = owners[0] if owners else write.subject
    return subject, [person for person in dict.fromkeys(about) if person != subject]


def _purpose(write: Write, credential: Credential, sources: Sequence[State]) -> tuple[str, bool]:
    inherited = {source.purpose for source in sources}
    if not inherited:
        return rights.purpose_for(credential, write.purpose), False
    if len(inherited) == 1 and write.purpose in (None, *inherited):
        return inherited.pop(), False
    if write.purpose is None or not rights.may_repurpose(credential):
        raise Refused(Reason.MIXED_PURPOSES)
    return write.purpose, True


def _slot(write: Write, subject: str | None, purpose: str, marker: Marker) -> str | None:
    if write.key is None:
        return None
    return marker.value(subject, write.type, purpose, write.key) if write.replace else marker.fact(subject, write.key)


def _valid_from(write: Write, recorded_at: int) -> int:
    if write.valid_from is not None:
        return write.valid_from
    # What had ended before it was recorded began at an unknown time. Starting now, it would displace today's value.
    ended = write.valid_to is not None and write.valid_to <= recorded_at
    return min(UNKNOWN_START, (write.valid_to or 0) - 1) if ended else recorded_at


def _derivation(write: Write, sources: Sequence[State]) -> Derivation:
    if write.type != "transcript" and any(source.type == "transcript" for source in sources):
        return "extracted"
    return "summarized" if len(sources) == 1 else "merged"


def _stated_at(write: Write, origin: str, sources: Sequence[State], now: int) -> int | None:
    if write.imported or write.recorded_at is not None:
        return None
    if sources:
        return max((source.stated_at for source in sources if source.stated_at is not None), default=None)
    if origin != "user_statement":
        return None
    # A replayed conversation is not a new statement, whereas a fact may well have been true for years.
    return earliest(now, write.valid_from if write.type in ("episodic", "transcript") else None)
