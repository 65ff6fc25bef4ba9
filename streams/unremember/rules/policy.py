"""Which policies match a memory, and the terms that follow from them. All durations are in microseconds."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, get_args

from unremember.model.clock import DAY
from unremember.model.vocabulary import Type

TYPES: tuple[str, ...] = get_args(Type)
STRATEGIES = ("hard_delete", "soft_delete", "archive_then_delete")  # The strictest comes first.
SECRET = "SECRET"
# On their own, these say nothing about a person.
IMPERSONAL = frozenset({"DATE_TIME", "LOCATION", SECRET})

DEFAULT_RETENTION = 30 * DAY
DEFAULT_TRANSCRIPT_RETENTION = DAY
DEFAULT_RECEIPT_LIFETIME = 90 * DAY
DEFAULT_BACKUP_LIFETIME = 30 * DAY

_REMEMBERED_CASES = 4096


class Case(NamedTuple):
    """All that a policy can know about a memory. `has_subject` is true with a subject or with `about`."""

    agent: str | None
    type: str
    purpose: str
    has_subject: bool
    categories: frozenset[str]

    @property
    def is_personal(self) -> bool:
        return self.has_subject or not self.categories <= IMPERSONAL


@dataclass(frozen=True, slots=True)
class Terms:
    """What a memory gets. `policy_ids` has every match, the winner first, and is empty under the default.

    The winner gives the retention, strategy, legal basis and `archive_for`, which is 0 unless it archives.
    The minimum, review, refusals and redactions come from all the matches, so a shorter policy never lifts them.
    """

    policy_ids: tuple[str, ...]
    retention: int
    strategy: str
    legal_basis: str | None = None
    archive_for: int = 0
    keep_at_least: int = 0
    review_every: int | None = None
    refuse: frozenset[str] = frozenset({SECRET})
    redact: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Policy:
    """One policy of a file. None for `agents`, `purposes` or `categories` means any."""

    id: str
    description: str
    types: frozenset[str]
    applies_to_pii: bool
    agents: frozenset[str] | None
    purposes: frozenset[str] | None
    categories: frozenset[str] | None
    retention: int
    strategy: str
    legal_basis: str | None
    archive_for: int
    keep_at_least: int
    review_every: int | None
    refuse: frozenset[str]
    redact: frozenset[str]
    allow_secrets: bool

    def matches(self, case: Case) -> bool:
        return (
            (self.agents is None or case.agent in self.agents)
            and (case.type in self.types or (self.applies_to_pii and case.is_personal))
            and (self.purposes is None or case.purpose in self.purposes)
            and (self.categories is None or not self.categories.isdisjoint(case.categories))
        )


class Policies:
    """One version of a tenant's policy file. It never changes, and is safe to share between threads."""

    def __init__(
        self,
        policies: Iterable[Policy] = (),
        patterns: Iterable[tuple[str, str]] = (),
        receipt_lifetime: int = DEFAULT_RECEIPT_LIFETIME,
        backup_lifetime: int = DEFAULT_BACKUP_LIFETIME,
    ) -> None:
        self.policies = tuple(policies)
        self.patterns = tuple(patterns)
        self.receipt_lifetime = receipt_lifetime
        self.backup_lifetime = backup_lifetime
        self.longest = max([DEFAULT_RETENTION, *(policy.retention for policy in self.policies)])
        # The sort is stable, so the file's order settles a full tie.
        self.ranked = tuple(sorted(self.policies, key=lambda each: (each.retention, STRATEGIES.index(each.strategy))))
        self.terms = lru_cache(maxsize=_REMEMBERED_CASES)(self._terms)

    def _terms(self, case: Case) -> Terms:
        matches = [policy for policy in self.ranked if policy.matches(case)]
        if not matches:
            if case.type == "transcript":
                return Terms((), DEFAULT_TRANSCRIPT_RETENTION, "hard_delete")
            return Terms((), DEFAULT_RETENTION, "soft_delete")
        winner = matches[0]
        refuse = frozenset(category for policy in matches for category in policy.refuse)
        redact = frozenset(category for policy in matches for category in policy.redact) - refuse
        if SECRET not in redact and not any(policy.allow_secrets for policy in matches):
            refuse |= {SECRET}
        # A review that would fall due once the memory is gone is no review.
        reviews = [each.review_every for each in matches if each.review_every and each.review_every < winner.retention]
        return Terms(
            policy_ids=tuple(policy.id for policy in matches),
            retention=winner.retention,
            strategy=winner.strategy,
            legal_basis=winner.legal_basis,
            archive_for=winner.archive_for,
            keep_at_least=max(policy.keep_at_least for policy in matches),
            review_every=min(reviews, default=None),
            refuse=refuse,
            redact=redact,
        )


def strictest(strategies: Iterable[str]) -> str:
    """The strategy that leaves least behind, of one or more."""
    return min(strategies, key=STRATEGIES.index)
