"""What a policy file would do in every case that it can tell apart, and where that is probably not what was meant."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from unremember.model.durations import MICROSECOND, YEAR, describe_duration
from unremember.rules.policy import DEFAULT_TRANSCRIPT_RETENTION, IMPERSONAL, TYPES, Case, Policies, Policy, Terms

# No policy can name these, so they stand for every agent and purpose that none names.
OTHER_AGENT = None
OTHER_PURPOSE = ""

_MOST_CASES = 50_000


class Row(NamedTuple):
    case: Case
    terms: Terms


class Gap(NamedTuple):
    kind: str
    policy_id: str | None
    message: str


class Report(NamedTuple):
    rows: tuple[Row, ...]
    gaps: tuple[Gap, ...]


def check(policies: Policies) -> Report:
    """Gaps are advice: a file with gaps is valid. ValueError if the file has too many cases to list."""
    cases = list(islice(_cases(policies), _MOST_CASES + 1))
    if len(cases) > _MOST_CASES:
        raise ValueError(
            "the file is valid, but its agents, purposes and categories make over 50,000 cases. Check a part of it."
        )
    rows = tuple(Row(case, policies.terms(case)) for case in cases)
    matched: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for policy_id in row.terms.policy_ids:
            matched[policy_id].append(row)
    broad = {policy.id for policy in policies.policies if _is_catch_all(policy)}
    gaps = [gap for policy in policies.policies for gap in _gaps_of(policy, matched[policy.id], broad)]
    if unmatched := [row for row in rows if not row.terms.policy_ids and row.case.type != "transcript"]:
        message = f"No policy covers some memories, such as {_example(unmatched)}. They get 30 days and soft_delete."
        gaps.append(Gap("no_policy", None, f'{message} Add a policy for agents ["*"] if that is wrong.'))
    return Report(rows, tuple(gaps))


def _cases(policies: Policies) -> Iterator[Case]:
    """More facts about a memory only bring more matches, so a policy that wins anywhere wins in one of these."""
    named = sorted({agent for policy in policies.policies for agent in policy.agents or ()})
    for agent in (*named, OTHER_AGENT):
        relevant = [policy for policy in policies.policies if policy.agents is None or agent in policy.agents]
        purposes = sorted({purpose for policy in relevant for purpose in policy.purposes or ()})
        holdings: list[tuple[bool, frozenset[str]]] = [(False, frozenset()), (True, frozenset())]
        for category in sorted({category for policy in relevant for category in policy.categories or ()}):
            holdings.append((False, frozenset({category})))
            if category in IMPERSONAL:
                holdings.append((True, frozenset({category})))
        for purpose, holding, memory_type in product((*purposes, OTHER_PURPOSE), holdings, TYPES):
            yield Case(agent, memory_type, purpose, *holding)


def _is_catch_all(policy: Policy) -> bool:
    return not (policy.applies_to_pii or policy.agents or policy.purposes or policy.categories)


def _gaps_of(policy: Policy, matched: Sequence[Row], broad: set[str]) -> Iterator[Gap]:
    won = [row for row in matched if row.terms.policy_ids[0] == policy.id]
    length = describe_duration(policy.retention * MICROSECOND)

    def gap(kind: str, message: str) -> Gap:
        return Gap(kind, policy.id, f'"{policy.id}" {message}')

    if not won:
        yield gap(
            "never_wins",
            f"can never win: wherever it matches, {_winners(matched)} comes first, so its retention and strategy are "
            "never used. Its minimum, review, refusals and redactions still count. Narrow the other, or remove it.",
        )
    if loose := [row for row in won if row.case.is_personal and broad.issuperset(row.terms.policy_ids)]:
        yield gap(
            "personal_data_in_catch_all",
            f"is a catch-all, and all that covers some personal data, such as {_example(loose)}. That is kept for "
            f'{length}. Add a policy with applies_to_pii: true for agents ["*"].',
        )
    stretched = policy.retention > DEFAULT_TRANSCRIPT_RETENTION and "transcript" not in policy.types
    if stretched and any(row.case.type == "transcript" for row in won):
        yield gap(
            "transcripts_kept_long",
            f"also matches transcripts with personal data, and keeps them for {length} in place of 24 hours. "
            "Add a shorter policy with memory_types: [transcript].",
        )
    # A long period with a legal basis reads like a duty to keep, but a retention is only ever an upper limit.
    if policy.legal_basis and policy.retention > YEAR and not policy.keep_at_least:
        unprotected = [row for row in matched if row.terms.keep_at_least < policy.retention]
        advice = f"If the law requires {length}, add keep_at_least."
        if cut := [row for row in unprotected if row.terms.retention < policy.retention]:
            yield gap(
                "overridden_by_shorter", f"loses to the shorter {_winners(cut)}, as for {_example(cut)}. {advice}"
            )
        if unprotected:
            yield gap("overridden_by_erasure", f"does not stop a forget or an erasure from deleting early. {advice}")


def _winners(rows: Sequence[Row]) -> str:
    return " or ".join(f'"{name}"' for name in sorted({row.terms.policy_ids[0] for row in rows}))


def _example(rows: Sequence[Row]) -> str:
    case = rows[0].case
    purpose = f" for {case.purpose}" if case.purpose else ""
    return f"{case.type} memories by {case.agent or 'other agents'}{purpose} (personal data: {describe_holding(case)})"


def describe_holding(case: Case) -> str:
    """The personal data in a case, in a word or two."""
    return " and ".join([*["a subject"] * case.has_subject, *sorted(case.categories)]) or "none"
