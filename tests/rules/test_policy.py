import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unremember.model.durations import DAY, HOUR
from unremember.rules.policy import STRATEGIES, TYPES, Case, Policies, Terms, strictest
from unremember.rules.policy_file import parse_policies, starter_text


def policies(*entries):
    return parse_policies("policies:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries))


def case(type="semantic", agent=None, purpose="support", subject=False, found=()):
    return Case(agent, type, purpose, subject, frozenset(found))


def test_without_a_match_a_memory_gets_30_days_and_a_transcript_24_hours():
    assert Policies().terms(case()) == Terms((), 30 * DAY, "soft_delete", refuse=frozenset({"SECRET"}))
    assert Policies().terms(case("transcript")) == Terms((), 24 * HOUR, "hard_delete")


def test_a_policy_matches_only_when_all_of_its_conditions_hold():
    file = policies(
        "id: cards, retention: 1d, applies_to_agents: [ops_1], memory_types: [provenance], purposes: [support],"
        " pii_categories: [CREDIT_CARD, IBAN_CODE]"
    )
    match = case("provenance_log", "ops_1", found=["IBAN_CODE", "PERSON"])
    misses = [{"agent": "ops_10"}, {"agent": None}, {"type": "semantic"}, {"purpose": "ads"}]

    assert file.terms(match).policy_ids == ("cards",)
    for change in (*misses, {"categories": frozenset({"PERSON"})}):
        assert file.terms(match._replace(**change)).policy_ids == ()


@pytest.mark.parametrize(
    ("facts", "personal"),
    [
        ({}, False),
        ({"found": ["DATE_TIME", "LOCATION", "SECRET"]}, False),
        ({"found": ["DATE_TIME", "PERSON"]}, True),
        ({"found": ["EMPLOYEE_ID"]}, True),
        ({"subject": True}, True),
    ],
)
def test_a_pii_policy_also_reaches_other_types_that_hold_personal_data(facts, personal):
    file = policies(
        "id: our-PII, retention: 1d, memory_types: [episodic]",
        "id: people, retention: 2d, applies_to_pii: true",
        "id: no-pii, retention: 3d, applies_to_pii: false, memory_types: [episodic]",
        "id: pii-of-another, retention: 4d, applies_to_agents: [other]",
    )

    assert file.terms(case(**facts)).policy_ids == (("our-PII", "people") if personal else ())
    assert file.terms(case("episodic")).policy_ids == ("our-PII", "no-pii")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(1, 3), st.sampled_from(STRATEGIES)), min_size=1, max_size=5))
def test_the_shortest_retention_wins_then_the_strictest_strategy_in_any_order(entries):
    file = policies(*(f"id: p{at}, retention: {n}d, purge_strategy: {how}" for at, (n, how) in enumerate(entries)))
    shortest = min(days for days, _ in entries)
    how = next(each for each in ("hard_delete", "soft_delete", "archive_then_delete") if (shortest, each) in entries)

    terms = file.terms(case())

    assert (terms.retention, terms.strategy) == (shortest * DAY, how)
    assert terms.policy_ids[0] == f"p{entries.index((shortest, how))}"
    assert len(terms.policy_ids) == len(entries)
    assert strictest(each for days, each in entries if days == shortest) == how


def test_a_shorter_policy_lifts_no_minimum_review_refusal_or_redaction():
    file = policies(
        "id: long, retention: 7y, keep_at_least: 7y, review_days: 5, refuse_pii: [HEALTH], redact_pii: [US_SSN],"
        " legal_basis: Tax, purge_strategy: archive_then_delete",
        "id: short, retention: 10d, keep_at_least: 2, review_days: 7, redact_pii: [HEALTH], legal_basis: Consent",
    )
    refused, redacted = frozenset({"HEALTH", "SECRET"}), frozenset({"US_SSN"})

    assert file.terms(case()) == Terms(
        ("short", "long"), 10 * DAY, "soft_delete", "Consent", 0, 2555 * DAY, 5 * DAY, refused, redacted
    )


@pytest.mark.parametrize(
    ("setting", "another", "refused", "redacted"),
    [
        ("", "", True, False),
        ("allow_secrets: true", "", False, False),
        ("redact_pii: [SECRET]", "", False, True),
        ("allow_secrets: true", "redact_pii: [SECRET]", False, True),
        ("allow_secrets: true", "refuse_pii: [SECRET]", True, False),
        ("allow_secrets: true, applies_to_agents: [other]", "", True, False),
    ],
)
def test_secrets_are_refused_unless_a_match_allows_or_redacts_them(setting, another, refused, redacted):
    terms = policies(f"id: a, retention: 1d, {setting}", f"id: b, retention: 2d, {another}").terms(case())

    assert ("SECRET" in terms.refuse, "SECRET" in terms.redact) == (refused, redacted)


@pytest.mark.parametrize(("setting", "days"), [("", 10), ("archive_days: 400", 400)])
def test_an_archive_lasts_as_long_again_unless_it_has_its_own_time(setting, days):
    file = policies(f"id: a, retention: 10d, purge_strategy: archive_then_delete, {setting}")

    assert file.terms(case()).archive_for == days * DAY


def test_the_longest_retention_is_never_below_the_default():
    assert policies("id: a, retention: 1d").longest == 30 * DAY
    assert policies("id: a, retention: 1d", "id: b, retention: 45d").longest == 45 * DAY


def test_any_number_of_agents_leaves_a_bounded_memo():
    file = Policies()
    for number in range(10_000):
        file.terms(case(agent=f"agent-{number}"))

    assert file.terms.cache_info().currsize < 10_000
    assert file.terms(case()) is file.terms(case())


@pytest.mark.parametrize("agent", [None, "planner"])
@pytest.mark.parametrize("type", TYPES)
def test_the_starter_file_covers_everything(type, agent):
    file = parse_policies(starter_text())
    cases = [case(type, agent), case(type, agent, subject=True), case(type, agent, found=["EMAIL_ADDRESS"])]

    given = [(terms.retention, terms.review_every) for terms in map(file.terms, cases) if terms.policy_ids]

    others = [(365 * DAY, 90 * DAY), (90 * DAY, None), (90 * DAY, None)]
    assert given == ([(24 * HOUR, None)] * 3 if type == "transcript" else others)
    assert (file.receipt_lifetime, file.backup_lifetime) == (90 * DAY, 30 * DAY)
