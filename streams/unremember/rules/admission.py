"""Whether a proposed memory is admitted, and as what. A refusal is raised as Refused, and becomes an audit entry."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from unremember.events.audit import Entry
from unremember.events.commands import Tagged
from unremember.events.facts import State
from unremember.events.governance import Credential, Cut
from unremember.events.views import Stored
from unremember.model.clock import SECOND
from unremember.model.errors import Refused
from unremember.model.marks import Marker
from unremember.model.reasons import Reason
from unremember.model.vocabulary import RANK
from unremember.rules import retention, rights
from unremember.rules.policy import SECRET, Policies, Terms
from unremember.rules.proposal import Proposal

_FINAL = (Reason.FORGOTTEN, Reason.SUBJECT_ERASED, Reason.SOURCE_REVOKED)
_CLOCK_SKEW = 60 * SECOND
_NEVER_REPEATS = ("transcript", "checkpoint", "provenance_log")


@dataclass(frozen=True)
class Known:
    """What the store holds that bears on a batch of proposals."""

    policies: Policies
    policy_version: int
    generation: int
    cuts: Mapping[str, Sequence[Cut]]  # By their first mark.
    restricted: Collection[str]
    tombstones: Mapping[str, int]  # When each mark was last purged.
    twins: Mapping[str, State]
    values: Mapping[str, State]  # By slot: the living value that a write with `replace` would overwrite.
    encumbered: Collection[str]


class Admitted(NamedTuple):
    action: str  # "remember", "repeat", "correct" or "replace"
    state: State


def scanning(policies: Policies) -> object:
    """Equal for two sets of policies under which the tagger would do the same to any text."""
    return policies.patterns, [policy for policy in policies.policies if policy.redact]


def retried(earlier: Sequence[Entry], checksum: str, stored: Mapping[str, Stored]) -> State | None:
    """The memory that an earlier try of this request made, or None if it is to be decided afresh."""
    for entry in earlier:
        if entry.reason in _FINAL:
            raise Refused(entry.reason)
        if entry.reason is None and entry.memory_id is not None:
            if entry.checksum != checksum:
                raise Refused(Reason.IDEMPOTENCY_CONFLICT)
            return _served(stored.get(entry.memory_id), Reason.GONE).state
    return None


def source(id: str, stored: Mapping[str, Stored], revoked: Collection[str], by: Credential, marker: Marker) -> Stored:
    found = stored.get(id)
    if found is None:
        raise Refused(Reason.SOURCE_REVOKED if id in revoked else Reason.UNKNOWN_SOURCE)
    if not rights.may_read(by, marker, found.state) or by.access == "write":
        raise Refused(Reason.UNKNOWN_SOURCE)
    return _served(found, Reason.SOURCE_REVOKED)


def owned(found: Stored | None, credential: Credential, marker: Marker) -> Stored:
    """A living memory that this credential may correct or renew."""
    if found is None or not rights.may_read(credential, marker, found.state):
        raise Refused(Reason.NOT_FOUND)
    _served(found, Reason.NOT_FOUND)
    rights.require(rights.may_change(credential, marker, found.state))
    return found


def admit(tagged: Tagged, proposal: Proposal, target: State | None, known: Known, now: int) -> Admitted:
    """`target` is the memory that the write corrects."""
    write, state = proposal.write, proposal.state
    _check_cuts(tagged, state, known)
    if any(mark in known.restricted for mark in state.marks):
        raise Refused(Reason.RESTRICTED)
    if target is not None:
        state = replace(state, agent=target.agent)
    terms = known.policies.terms(retention.case_of(state))
    _check_categories(state, terms)
    old = target or (known.values.get(state.slot or "") if write.replace else None)
    if write.if_revision not in (None, old.revision if old else 0):
        raise Refused(Reason.REVISION_MISMATCH)
    if write.replace and target is None:
        _check_replacement(proposal, old, now)
    if old is None and state.type not in _NEVER_REPEATS and (twin := known.twins.get(state.fingerprint)):
        return Admitted("repeat", twin)
    _check_tombstones(state, known)
    if target is not None:
        corrected = _corrected(target, state, terms, known.policy_version, now)
        if write.purge_old and not target.derived_from and proposal.state.agent == target.agent:
            # An email that stood only in the purged text must no longer lead an erasure, or an access request, here.
            corrected = replace(corrected, marks=_union(target.marks[:2], state.marks))
        admitted = Admitted("correct", _revision_of(target, corrected, known, purge_old=write.purge_old))
    else:
        admitted = Admitted("remember", retention.under(state, terms, known.policy_version, proposal.sources))
        if old is not None:
            admitted = Admitted("replace", _revision_of(old, admitted.state, known, purge_old=True))
    if admitted.state.expires_at <= now and (state.recorded_at < now or write.ttl_micros is None):
        raise Refused(Reason.EXPIRED)
    return admitted


def _served(found: Stored | None, otherwise: Reason) -> Stored:
    if found is None or found.status in ("revoked", "purged"):
        raise Refused(otherwise)
    if found.status == "restricted":
        raise Refused(Reason.RESTRICTED)
    return found


def _check_cuts(tagged: Tagged, state: State, known: Known) -> None:
    carried = {state.id, state.echo, *state.marks}
    cuts = [cut for mark in carried for cut in known.cuts.get(mark, ()) if carried.issuperset(cut.marks)]
    if any(cut.ends is None for cut in cuts):
        raise Refused(Reason.SUBJECT_ERASED)
    for cut in cuts:
        if cut.ends and cut.ends.generation == known.generation and tagged.offset < cut.ends.offsets[tagged.partition]:
            raise Refused(Reason.FORGOTTEN)


def _check_categories(state: State, terms: Terms) -> None:
    # A category that is still there although it must be redacted: the tagger could not know which terms apply.
    if refused := (terms.refuse | terms.redact).intersection(state.pii_categories):
        raise Refused(Reason.SECRET if SECRET in refused else Reason.PII_REFUSED)


def _check_replacement(proposal: Proposal, old: State | None, now: int) -> None:
    """A replaced value leaves no history, so what would be a marked conflict or a later start is refused."""
    if proposal.state.valid_from > now + _CLOCK_SKEW:
        raise Refused(Reason.NOT_YET_VALID)
    if old is not None and RANK[proposal.state.origin] < RANK[old.origin]:
        if RANK[proposal.highest_origin] < RANK[old.origin]:
            raise Refused(Reason.ORIGIN_TOO_HIGH)
        if proposal.write.if_revision is None:
            raise Refused(Reason.OUTRANKED)


def _check_tombstones(state: State, known: Known) -> None:
    if state.replaceable or state.type in ("shared_state", "checkpoint", "transcript"):
        return
    for mark in (*state.echoes, state.episode):
        purged_at = known.tombstones.get(mark or "")
        if purged_at is not None and (state.stated_at is None or state.stated_at <= purged_at):
            raise Refused(Reason.TOMBSTONED)


def _corrected(old: State, new: State, terms: Terms, version: int, now: int) -> State:
    said = ("checksum", "fingerprint", "echo", "echoes", "origin", "stated_at", "pii_categories")
    # Its sources stay its sources, so whoever is named in them can still reach it.
    state = replace(
        old, marks=_union(old.marks, new.marks), stale_at=None, **{name: getattr(new, name) for name in said}
    )
    if set(new.pii_categories) <= set(old.pii_categories) or state.clock_start + terms.retention >= state.expires_at:
        return state
    # The deadline stands, unless the new text brings personal data that a policy keeps for less long.
    return retention.redated(state, terms, version, (), now)


def _revision_of(old: State, new: State, known: Known, *, purge_old: bool) -> State:
    revision = old.revision + 1
    new = replace(
        new,
        id=old.id,
        seq=old.seq,
        revision=revision,
        stored_from=old.stored_from,
        wanted_from=revision if purge_old else old.wanted_from,
        keep_until=max(old.keep_until, new.keep_until),
    )
    # A value that was worked out from the one that it replaces rests on that one's sources, and not on itself.
    builds_on_old = old.id in new.derived_from
    sources = [id for id in new.derived_from if id != old.id]
    if builds_on_old:
        new = replace(new, derived_from=sources, derivation=new.derivation if sources else old.derivation)
    if builds_on_old and new.limited_by == f"source:{old.id}":
        new = replace(new, limited_by=old.limited_by, clock_start=old.clock_start, own_limit=old.own_limit)
    if purge_old and old.id not in known.encumbered and not builds_on_old:
        return new
    # Something of the old revision stays, so all that reached it must go on reaching this memory.
    lasting = ("marks", "derived_from") if new.replaceable else ("marks", "derived_from", "echoes", "pii_categories")
    return replace(new, **{name: _union(getattr(old, name), getattr(new, name)) for name in lasting})


def _union(first: list[str], second: list[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))
