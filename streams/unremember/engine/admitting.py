"""Decides tagged writes: loads what a run of them touches, applies the rules of admission, and records each outcome."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from unremember.engine import consequences, purging
from unremember.engine.step import Step, policies_of
from unremember.events.audit import Entry, position
from unremember.events.commands import Tagged, Writes
from unremember.events.facts import Lineage, State
from unremember.events.governance import Credential, Hold
from unremember.model.errors import Refused
from unremember.model.operations import REMEMBER
from unremember.model.reasons import Reason
from unremember.rules import admission, proposal, retention, rights
from unremember.rules.admission import Admitted, Known
from unremember.rules.proposal import Proposal
from unremember.rules.purging import endings
from unremember.store import governance, ledger, memories

_RUN = 1000


class _Candidate(NamedTuple):
    tagged: Tagged
    at: int
    # A proposal still has to be admitted. A state is what an earlier try made. None is a redelivery.
    standing: Proposal | State | Refused | None
    target: State | None = None


def decide(step: Step, command: Writes) -> None:
    done, window = 0, _RUN
    while done < len(command.writes):
        decided = _Run(step, command, command.writes[done : done + window]).decide()
        # Where each write depends on the one before, loading for a thousand each time would be quadratic.
        done, window = done + decided, min(_RUN, 4 * decided)


class _Run:
    """Writes that do not depend on each other, so that one load serves them all."""

    def __init__(self, step: Step, command: Writes, writes: Sequence[Tagged]) -> None:
        db, tenant = step.db, command.tenant
        self._step, self._command, self._tenant, self._writes = step, command, tenant, writes
        self._marker = step.keyring.marker(tenant)
        self._policies, self._version = policies_of(db, tenant)
        self._credentials = {
            id: governance.one(db, Credential, tenant, id) for id in {each.credential or "" for each in writes}
        }
        self._earlier: dict[str, list[Entry]] = defaultdict(list)
        for entry in governance.outcomes(db, tenant, (each.request for each in writes)):
            self._earlier[entry.id].append(entry)
        named = {id for each in writes for id in self._named_by(each)}
        self._stored = memories.by_id(db, tenant, named, step.now)
        self._revoked = ledger.revoked(db, tenant, {*named, *(each.request for each in writes)})
        for entries in self._earlier.values():
            entries[:] = [entry for entry in entries if not self._was_lost(entry)]

    def decide(self) -> int:
        """Decide the writes up to the first that depends on an earlier one, and say how many that was."""
        candidates: list[_Candidate] = []
        touched: set[str | None] = set()
        for tagged in self._writes:
            candidate = self._consider(tagged)
            touches = {tagged.request, candidate.target.id if candidate.target else None}
            if isinstance(candidate.standing, Proposal):
                touches |= {candidate.standing.state.fingerprint, candidate.standing.state.slot}
            if not touched.isdisjoint({*touches, *self._named_by(tagged)}):
                break
            touched |= touches - {None}
            candidates.append(candidate)
        known = self._load([each.standing for each in candidates if isinstance(each.standing, Proposal)], candidates)
        outcomes = [self._settle(each, known) for each in candidates if each.standing is not None]
        self._follow_up([each for each in outcomes if each is not None and each.action != "repeat"])
        return len(candidates)

    def _named_by(self, tagged: Tagged) -> list[str]:
        made = [entry.memory_id for entry in self._earlier.get(tagged.request, ()) if entry.memory_id]
        write = tagged.write
        return made if write is None else [*made, *write.derived_from, *filter(None, [write.corrects])]

    def _was_lost(self, entry: Entry) -> bool:
        """Accepted by an earlier log, and missing from the backup that was restored: sending it again restores it."""
        if entry.memory_id is None or entry.memory_id in self._revoked:
            return False
        stored = self._stored.get(entry.memory_id)
        is_older = not (entry.position or "").startswith(f"{self._step.deployment.generation}:")
        return is_older and (stored is None or stored.state.revision < (entry.revision or 0))

    def _position(self, tagged: Tagged) -> str:
        return position(self._step.deployment.generation, tagged.partition, tagged.offset)

    def _consider(self, tagged: Tagged) -> _Candidate:
        now, earlier = self._step.advance(), self._earlier.get(tagged.request, [])
        if earlier and any(entry.position == self._position(tagged) for entry in earlier):
            return _Candidate(tagged, now, None)
        try:
            write = tagged.write
            if write is None:
                raise Refused(tagged.reason or Reason.INVALID)
            credential = rights.permit(self._credentials[tagged.credential or ""], REMEMBER)
            if earlier and (made := admission.retried(earlier, proposal.checksum(write, self._marker), self._stored)):
                return _Candidate(tagged, now, made)
            self._check_tagging(tagged)
            target = None
            if write.corrects is not None:
                target = admission.owned(self._stored.get(write.corrects), credential, self._marker)
                write = proposal.as_correction(write, target, credential)
            sources = [
                admission.source(id, self._stored, self._revoked, credential, self._marker)
                for id in dict.fromkeys(write.derived_from)
            ]
            proposed = proposal.propose(tagged, write, credential, sources, self._marker, now)
            return _Candidate(tagged, now, proposed, target.state if target else None)
        except Refused as refusal:
            return _Candidate(tagged, now, refusal)

    def _check_tagging(self, tagged: Tagged) -> None:
        if tagged.request in self._revoked:
            raise Refused(Reason.GONE)  # Known to the ledger alone, as after a restore.
        if self._command.embedder != self._step.deployment.embedder:
            raise Refused(Reason.EMBEDDER_CHANGED)
        if tagged.policy_version != self._version:
            used, _ = policies_of(self._step.db, self._tenant, tagged.policy_version)
            if admission.scanning(used) != admission.scanning(self._policies):
                raise Refused(Reason.POLICY_CHANGED)

    def _load(self, proposals: Sequence[Proposal], candidates: Sequence[_Candidate]) -> Known:
        db, tenant, now = self._step.db, self._tenant, self._step.now
        states = [each.state for each in proposals]
        cuts = defaultdict(list)
        for cut in governance.cuts(db, tenant, (mark for each in states for mark in (each.id, each.echo, *each.marks))):
            cuts[cut.marks[0]].append(cut)
        marks = (mark for each in states for mark in (*each.echoes, each.episode) if mark)
        written = (each for each in governance.tombstones(db, tenant, marks) if each.until > now)
        purged = endings(written, ledger.echoing(db, tenant, states, now))
        slots = [each.slot for each in states if each.replaceable and each.slot]
        values = {each.slot or "": each for each in memories.in_slots(db, tenant, slots, now)}
        revised = [each.id for each in (*values.values(), *(each.target for each in candidates)) if each]
        return Known(
            policies=self._policies,
            policy_version=self._version,
            generation=self._step.deployment.generation,
            cuts=cuts,
            restricted={hold.marks[0] for hold in governance.where(db, Hold, tenant, "restricts")},
            tombstones=purged,
            twins=memories.twins(db, tenant, states, now),
            values=values,
            encumbered=memories.encumbered(db, revised, now) if revised else (),
        )

    def _settle(self, candidate: _Candidate, known: Known) -> Admitted | None:
        tagged, standing = candidate.tagged, candidate.standing
        if isinstance(standing, State):
            self._record(tagged, "retry", **consequences.terms_of(standing))
            return None
        try:
            if isinstance(standing, Refused):
                raise standing
            assert standing is not None
            action, state = admitted = admission.admit(tagged, standing, candidate.target, known, candidate.at)
        except Refused as refusal:
            self._refuse(candidate, refusal.reason)
            return None
        if action == "remember":
            state.seq = self._step.next_seq(self._tenant)
        if action != "repeat":
            self._step.emit(state, replace(standing.body, id=state.id, revision=state.revision))
        if state.derived_from and action in ("remember", "replace"):
            self._step.emit(Lineage(tenant=self._tenant, id=state.id, sources=state.derived_from))
        elif action == "replace" and known.values[state.slot or ""].derived_from:
            self._step.emit(Lineage.removal(self._tenant, state.id))
        details = ["repurposed"] * standing.repurposed + [f"redacted {category}" for category in tagged.redacted]
        terms = consequences.terms_of(state) | {"checksum": standing.state.checksum}
        self._record(tagged, action, detail=", ".join(details) or None, **terms)
        if tagged.redacted:
            self._step.litter()
        return admitted

    def _refuse(self, candidate: _Candidate, reason: Reason) -> None:
        """The entry says all that is known of the write, so that filters by agent and policy find refusals too."""
        tagged, write = candidate.tagged, candidate.tagged.write
        credential = self._credentials[tagged.credential or ""]
        labels: dict[str, Any] = {"agent": credential and credential.agent}
        if write is not None:
            labels = {"agent": labels["agent"] or write.agent, "pipeline": write.pipeline, "purpose": write.purpose}
            labels["checksum"] = proposal.checksum(write, self._marker)
            labels["target"] = write.corrects if write.corrects in self._stored else None
        if isinstance(candidate.standing, Proposal):
            state = candidate.standing.state
            terms = self._policies.terms(retention.case_of(state))
            labels |= {"purpose": state.purpose, "policy_ids": list(terms.policy_ids), "strategy": terms.strategy}
        action = "correct" if write and write.corrects else "remember"
        self._record(
            tagged,
            action,
            reason=reason.value,
            pii_categories=tagged.categories,
            policy_version=self._version,
            **labels,
        )
        self._step.litter()

    def _record(self, tagged: Tagged, action: str, **fields: Any) -> None:
        credential = self._credentials[tagged.credential or ""]
        self._step.record(
            Entry(
                tenant=self._tenant,
                id=tagged.request,
                action=action,
                position=self._position(tagged),
                initiator=credential.initiator if credential else "unknown",
                **fields,
            )
        )

    def _follow_up(self, admitted: Sequence[Admitted]) -> None:
        step, tenant = self._step, self._tenant
        revised = [each.state for each in admitted if each.action != "remember"]
        if revised:
            purging.old_revisions(step, tenant, [state.id for state in revised])
            consequences.outdate(step, tenant, revised)
        facts = [state.slot for _, state in admitted if state.slot and not state.replaceable]
        consequences.settle(step, tenant, facts)
        consequences.publish(step, tenant, [state.id for _, state in admitted if state.type == "shared_state"])
