import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from unremember.model.categories import CATEGORIES
from unremember.model.durations import DAY, SECOND
from unremember.rules.policy_file import parse_policies, starter_text
from unremember.rules.policy_format import PatternEntry, PolicyEntry, PolicyFile, json_schema

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/policies.md").read_text()
SAMPLE = r"""
policies:
  - id: "support-pii"
    description: "What callers tell us"
    memory_types: ["episodic", "provenance"]
    retention_days: 45  # six weeks or so
    legal_basis: "Contract"
    purge_strategy: "hard_delete"
    applies_to_agents: ["helpdesk"]
    redact_pii: [BADGE]
patterns:
  - category: BADGE
    regex: '\bB-\d{5}\b'
receipt_days: 10
backup_days: 0.5
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 10)
)


def one(*lines):
    """A file whose only policy has these settings, from line 3 on."""
    return "policies:\n  - id: a\n" + "".join(f"    {line}\n" for line in lines)


def refusal(text):
    with pytest.raises(ValueError, match=r"^line [1-9][0-9]*: ") as error:
        parse_policies(text)
    return str(error.value)


def test_the_settings_of_the_whole_file_are_read():
    file = parse_policies(SAMPLE)

    assert file.patterns == (("BADGE", r"\bB-\d{5}\b"),)
    assert (file.receipt_lifetime, file.backup_lifetime) == (10 * DAY, DAY // 2)
    assert parse_policies("policies: []").policies == ()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\npolicies", "\ufeff---\npolicies"),
        ('"', ""),
        ("45", '"45"'),
        ("45", "045"),
        ("retention_days: 45", "retention_hours: 1080"),
        ("retention_days: 45", "retention_seconds: 3888000"),
        ("retention_days: 45", "retention: 1.5 months"),
        ("hard_delete", "Hard delete"),
        ("[BADGE]", "[badge]"),
        ('"provenance"', "PROVENANCE_LOG"),
    ],
)
def test_other_spellings_give_the_same_policies(old, new):
    assert parse_policies(SAMPLE.replace(old, new)).policies == parse_policies(SAMPLE).policies


def test_names_that_yaml_would_take_for_something_else_stay_text():
    [policy] = parse_policies(
        one("retention: 30s", "applies_to_agents: [no, 007, Zo\u00eb Bot]", "legal_basis: 6.10")
    ).policies
    agents = {"no", "007", "Zo\u00eb Bot"}

    assert (policy.agents, policy.legal_basis, policy.retention) == (agents, "6.10", 30 * SECOND)


def test_a_policy_can_build_on_another_with_an_alias():
    text = "policies:\n  - &base {id: a, retention_days: 5, purposes: [x]}\n  - {id: b, <<: *base, retention_days: 6}"

    read = [(policy.id, policy.retention, policy.purposes) for policy in parse_policies(text).policies]

    assert read == [("a", 5 * DAY, {"x"}), ("b", 6 * DAY, {"x"})]


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("retension_days: 9", 'unknown setting "retension_days". Did you mean "retention_days"?'),
        ("retention_days: -1", "negative"),
        ("retention_days: 0", "more than zero"),
        ("retention_days: 1e99", "more than 100 years"),
        ("retention_days: .nan", "must be a number"),
        ("retention_days: true", "must be a number"),
        ("retention_days: 1:30", "must be a number"),
        ("retention_days: 2,555", "must be a number"),
        ("retention_days: 2.555", "Write 2555, or 2.5550"),
        ("retention_days:", "needs one length of time"),
        ("retention: 90", "a number and a unit"),
        ("retention: 6m", '"minutes" or "months"'),
        ("keep_at_least: 101 years", "more than 100 years"),
        ("memory_types: [episodc]", 'Did you mean "episodic"?'),
        ("memory_types: episodic", "must be a list"),
        ("purge_strategy: hard_delte", 'Did you mean "hard_delete"?'),
        ("refuse_pii: [CREDITCARD]", 'Did you mean "CREDIT_CARD"?'),
        ("pii_categories: [ZZZ]", "Use one of: CREDIT_CARD"),
        ("applies_to_agents: []", "would match nothing"),
        ("applies_to_agents: [billing_*]", "not patterns"),
        ("applies_to_agents: [*]", "quotes"),
        ('applies_to_agents: ["a, b"]', "Use a name"),
        ("allow_secrets: maybe", "true or false"),
        ("description: [a]", "needs text"),
        (r'legal_basis: "\0"', "control character"),
        (r'legal_basis: "\ud800"', "plain text"),
        (r'legal_basis: "\UFFFFFFFF"', "impossible"),
        ("legal_basis: \0", "control character"),
        ("legal_basis: !!python/name:len ''", 'cannot start with "!"'),
        ("backup_days: 3", "belongs to the whole file"),
        ("id: b", "already set on line 2"),
        ("[a]: b", "must be a word"),
        (r'"\e[2J": b', r'unknown setting "\x1b[2J"'),
    ],
)
def test_a_bad_setting_is_refused_with_its_line_and_a_suggestion(setting, advice):
    message = refusal(one(setting))

    assert message.startswith("line 3: ")
    assert advice in message


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("", 1, "empty"),
        ("# Nothing yet\n", 1, "empty"),
        ("- id: a", 1, 'Start it with "policies:"'),
        ("policies:\n", 1, "must be a list"),
        ("policies: []\nretention_days: 9", 2, "belongs to a policy"),
        ("policies: []\n---\npolicies: []", 2, "single document"),
        ("policies:\n\t- id: a", 2, "Indent with spaces"),
        ("```yaml\npolicies: []\n```", 1, "Remove the lines with ```"),
        ("policies:\n  - id:\u00a0a\n    retention: 1d", 3, "non-breaking space"),
        ("policies:\n  - retention: 1d", 2, '"id" is missing'),
        (one(), 2, "has no retention"),
        (one("retention_days: 1", "retention: 1d"), 4, "Keep one"),
        (one("retention: 1d", "memory_types: []"), 4, "nothing would match"),
        (one("retention: 1d", "archive_days: 5"), 4, "would do nothing"),
        (one("retention: 1d", "refuse_pii: [HEALTH]", "redact_pii: [health]"), 5, "both refused and redacted"),
        (one("retention: 1d", "refuse_pii: [SECRET]", "allow_secrets: true"), 5, "Keep one"),
        (one("retention: 1d", "purposes:", "  - fine", "  - not, fine"), 6, "Use a name"),
        (one("retention: 1d") + "  - {id: a, retention: 2d}", 4, "already used on line 2"),
        pytest.param(BOMB, 1, "aliases", id="aliases of aliases"),
        ("policies: &a [*a]", 1, "aliases"),
        ("&a {<<: *a}", 1, "aliases"),
        pytest.param("policies: " + "[" * 100_000, 1, "nested too deeply", id="deep"),
        pytest.param("policies: []\n#" + "\u00e9" * 131_072, 1, "256 KB", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_a_suggestion(text, line, advice):
    message = refusal(text)

    assert message.startswith(f"line {line}: ")
    assert advice in message


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("'(a'", "not a regular expression"),
        ("'" + "(" * 499 + "a" + ")" * 499 + "'", "not a regular expression"),
        (r"'\d*'", "empty text"),
        ("'((a{99}){99}){99}'", "too large"),
        ("'" + "(" * 16 + "a" + ")+" * 16 + "'", "too large"),
        ("'(?:a{999})(?i){999}'", "too large"),
        ("'(?:a{999})(?#){999}'", "comment"),
        (r'"\bB-1\b"', "single quotes"),
    ],
    ids=lambda value: value[:24],
)
def test_a_pattern_that_cannot_work_is_refused(pattern, advice):
    assert re.match(f"line 4: .*{advice}", refusal(f"policies: []\npatterns:\n- category: X\n  regex: {pattern}"))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(SAMPLE)), st.integers(0, 12), st.text("-:[]{}&*!|>'\"#<?,%\\ \n\t0.a~", max_size=5))
def test_no_slip_of_the_hand_gives_anything_but_policies_or_a_line(at, dropped, typed):
    text = SAMPLE[:at] + typed + SAMPLE[at + dropped :]
    try:
        file = parse_policies(text)
    except ValueError:
        assert refusal(text).endswith((".", "?"))
    else:
        assert all(policy.retention > 0 for policy in file.policies)


def test_the_published_schema_is_the_generated_one():
    published = json.loads((ROOT / "schemas/policy.schema.json").read_text())

    assert published == json_schema(), "Run: python -m unremember.rules.policy_format > schemas/policy.schema.json"


def test_an_editor_and_the_loader_agree_on_good_and_bad_files():
    editor = jsonschema.Draft202012Validator(json_schema())
    examples = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
    assert examples

    for good in (SAMPLE, starter_text(), *examples):
        assert parse_policies(good).policies
        editor.validate(yaml.safe_load(good))
    for bad in (one(), one("retention_days: 0"), one("retention: 1d", "x: 1"), SAMPLE.replace("hard_", "firm_")):
        assert refusal(bad)
        assert not editor.is_valid(yaml.safe_load(bad))


def test_the_manual_names_every_setting_and_category():
    names = [*PolicyFile.model_fields, *PolicyEntry.model_fields, *PatternEntry.model_fields, *CATEGORIES]

    assert [name for name in names if f"`{name}`" not in MANUAL] == []
