"""Applies a policy file to a tenant, and to the memories that it has already.

One step does all that matters within a week. In a large tenant, deadlines that are shortened and still lie further off
follow page by page, so that erasures and writes need not wait for them.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from unremember.engine import consequences, purging
from unremember.engine.step import Step, policies_from
from unremember.events.commands import ApplyPolicy, Command
from unremember.events.facts import State
from unremember.events.governance import PolicyFile
from unremember.model.clock import DAY
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.rules import inheritance, retention
from unremember.rules.policy import Case, Policies
from unremember.store import cases, governance, lineage, memories
from unremember.store.cases import Stretch
from unremember.store.database import Database
from unremember.store.lineage import Reached

SOON = 7 * DAY


class Effect(NamedTuple):
    hidden: dict[str, list[Reached]]  # By strategy: those that are over at once, and need no new state.
    redated: list[State]
    expire_now: int
    expire_soon: int
    waiting: int  # Left for later pages, which begin at the number `wait_from`.
    wait_from: int

    @property
    def counts(self) -> dict[str, int]:
        redated = len(self.redated) + self.waiting
        return {"expire_now": self.expire_now, "expire_soon": self.expire_soon, "redated": redated}


def effect(db: Database, tenant: str, policies: Policies, version: int, now: int) -> Effect:
    """What these policies would do to existing memories. A preview and the real thing are this same code."""
    return _effect(db, Stretch(tenant), policies, version, now)


def _effect(db: Database, stretch: Stretch, policies: Policies, version: int, now: int) -> Effect:
    tenant, waiting, wait_from = stretch.tenant, 0, cases.end_of_page(db, stretch, purging.CHUNK)
    hidden: dict[str, list[Reached]] = defaultdict(list)
    over: list[str] = []
    before: dict[str, State] = {}
    for case in cases.present(db, stretch):
        terms = policies.terms(
            Case(case.agent, case.type, case.purpose, case.has_people, frozenset(case.pii_categories))
        )
        # One that must be archived or kept has to have that written into its state before it expires.
        plain = terms.policy_ids and terms.strategy != "archive_then_delete" and not terms.keep_at_least
        if plain:
            ended = cases.older(db, stretch, case, now - terms.retention, now)
            hidden[terms.strategy] += ended
            over += [each.id for each in ended]
        start = now - terms.retention if plain else None
        lifetime = terms.retention if terms.policy_ids else None
        change = cases.Change(lifetime, terms.keep_at_least, start, wait_from, now + SOON)
        found, later = cases.affected(db, stretch, case, change, now)
        before |= {state.id: state for state in found}
        waiting += later
    sources = {source for state in before.values() for source in state.derived_from}
    known = memories.living_by_id(db, tenant, sources - before.keys(), now) | before
    after = dict(known)

    def redate(states: Iterable[State]) -> None:
        for state in sorted(states, key=lambda state: state.seq):
            parents = [after[source] for source in state.derived_from if source in after]
            after[state.id] = retention.redated(state, policies.terms(retention.case_of(state)), version, parents, now)

    redate(before.values())
    # Whatever was derived from a memory whose deadline has moved up takes the new one over.
    shortened = [id for id in before if after[id].expires_at < known[id].expires_at]
    heirs = set(lineage.family(db, {child for _, child in lineage.edges_from(db, [*shortened, *over])})) - set(over)
    known = memories.living_by_id(db, tenant, heirs - known.keys(), now) | known
    ancestors = {source for id in heirs if id in known for source in known[id].derived_from}
    known = memories.living_by_id(db, tenant, ancestors - known.keys(), now) | known
    after = known | after
    # Once they have their source's deadline, their own page would no longer see that the change reaches them.
    early = [known[id] for id in (heirs & known.keys()) - before.keys() if known[id].policy_version < stretch.version]
    redate(early)
    waiting = max(0, waiting - sum(after[state.id] != state for state in early))
    for strategy, ended in hidden.items():
        for id in (each.id for each in ended if each.id in after):
            after[id] = replace(after[id], expires_at=now, strategy=strategy)
    after |= {state.id: state for state in inheritance.pass_down(heirs, after, now)}
    gone = set(over)
    redated = [state for id, state in after.items() if state != known[id] and id not in gone]
    moved = [state.expires_at for state in redated if state.expires_at < known[state.id].expires_at]
    at_once, soon = len(over) + sum(end <= now for end in moved), sum(now < end <= now + SOON for end in moved)
    return Effect(hidden, redated, at_once, soon, waiting, wait_from)


def apply(step: Step, command: ApplyPolicy) -> None:
    tenant = command.tenant
    current = governance.policy_file(step.db, tenant)
    # A new default leaves a tenant's own policies alone.
    if current is not None and (
        (current.text, current.own) == (command.text, command.own) or current.own > command.own
    ):
        step.answer(command, "policy", detail="unchanged", policy_version=current.version, count=0)
        return
    version = 1 if current is None else current.version + 1
    change = effect(step.db, tenant, policies_from(command.text), version, step.now)
    if change.expire_now + change.expire_soon and not command.confirmed:
        raise Refused(Reason.NEEDS_CONFIRMATION, count=change.expire_now + change.expire_soon)
    file = store(step, command, command.text, version=version, own=command.own, count=change.expire_now)
    if change.waiting:
        step.emit(replace(file, redate_from=change.wait_from, redate_below=step.next_seq(tenant)))
    for name, count in change.counts.items():
        if count:
            step.answer(command, "policy_effect", detail=name, count=count, policy_version=version)
    _carry_out(step, command, change)


def go_on(step: Step, command: Command) -> None:
    """The next page of the oldest change that is unfinished. It passes over what has taken newer terms since."""
    oldest = f"{governance.REDATING} ORDER BY version LIMIT 1"
    for file in governance.where(step.db, PolicyFile, command.tenant, oldest):
        left = Stretch(file.tenant, file.redate_from, file.redate_below, file.version)
        page = left._replace(below=cases.end_of_page(step.db, left, purging.CHUNK))
        _carry_out(step, command, _effect(step.db, page, policies_from(file.text), file.version, step.now))
        step.emit(replace(file, redate_from=page.below))


def _carry_out(step: Step, command: Command, change: Effect) -> None:
    for state in change.redated:
        consequences.change(step, state, "redate")
    for strategy, ended in change.hidden.items():
        purging.hide(step, command, ended, "expiry", strategy=strategy)
    consequences.publish(step, command.tenant, [state.id for state in change.redated if state.type == "shared_state"])


def store(step: Step, command: Command, text: str, *, version: int, own: bool, count: int = 0) -> PolicyFile:
    stamp = {"version": version, "applied_at": step.now}
    file = PolicyFile(tenant=command.tenant, id=str(version), text=text, own=own, initiator=command.initiator, **stamp)
    step.emit(file)
    ids = [policy.id for policy in policies_from(text).policies]
    step.answer(command, "policy", policy_ids=ids, policy_version=version, count=count)
    return file
