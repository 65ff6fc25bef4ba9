import json

import pytest

from unremember.cli.commands import policy as command
from unremember.model.durations import DAY
from unremember.rules.policy import Case
from unremember.rules.policy_check import check
from unremember.rules.policy_file import parse_policies, starter_text

PEOPLE = "id: people, retention: 90d, applies_to_pii: true"
TURNS = "id: turns, retention: 1d, memory_types: [transcript]"
REST = "id: rest, retention: 10y"
TAX = "id: tax, retention: 7y, legal_basis: Tax law, applies_to_agents: [billing]"


def report(*entries):
    return check(parse_policies("policies:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries)))


def gaps(*entries):
    return {(gap.kind, gap.policy_id) for gap in report(*entries).gaps}


def test_the_starter_file_has_no_gaps():
    assert check(parse_policies(starter_text())).gaps == ()


def test_the_rows_show_every_agent_purpose_and_category_that_matters():
    cards = "id: cards, retention: 2d, applies_to_agents: [shop], purposes: [pay], pii_categories: [CREDIT_CARD]"

    days = {case: terms.retention // DAY for case, terms in report(PEOPLE, cards).rows}

    assert len(days) == 6 * (2 * 3 + 2)
    assert days[Case("shop", "episodic", "pay", False, frozenset({"CREDIT_CARD"}))] == 2
    assert days[Case("shop", "episodic", "", False, frozenset({"CREDIT_CARD"}))] == 90
    assert days[Case(None, "episodic", "", False, frozenset())] == 30


def test_personal_data_that_only_a_catch_all_covers_is_a_gap():
    assert gaps(REST, PEOPLE, TURNS) == set()
    assert gaps(REST, PEOPLE + ", applies_to_agents: [helpdesk]", TURNS) >= {("personal_data_in_catch_all", "rest")}


def test_a_legal_retention_without_a_minimum_is_a_gap():
    assert gaps(REST, PEOPLE, TURNS, TAX) == {("overridden_by_shorter", "tax"), ("overridden_by_erasure", "tax")}
    assert gaps(REST, PEOPLE, TURNS, TAX + ", keep_at_least: 7y") == set()


def test_a_policy_that_can_never_win_is_a_gap():
    found = report(REST, PEOPLE, TURNS, "id: health, retention: 91d, pii_categories: [HEALTH]").gaps

    assert [(gap.kind, gap.policy_id) for gap in found] == [("never_wins", "health")]
    assert '"people" or "turns" comes first' in found[0].message


def test_a_policy_that_wins_in_one_corner_is_no_gap():
    corner = "id: trips, retention: 5d, applies_to_pii: true, pii_categories: [LOCATION], purposes: [travel]"

    assert gaps(REST, PEOPLE, TURNS, corner) == set()


def test_uncovered_memories_and_stretched_transcripts_are_gaps():
    assert gaps(PEOPLE) == {("no_policy", None), ("transcripts_kept_long", "people")}


def test_more_cases_than_anyone_could_read_are_refused():
    names = ", ".join(f"n{number}" for number in range(1000))

    with pytest.raises(ValueError, match="over 50,000 cases"):
        report(f"id: a, retention: 1d, applies_to_agents: [{names}], purposes: [{names}]")


def test_the_command_prints_outcomes_and_gaps_for_people_and_programs(tmp_path, capsys):
    file = tmp_path / "policies.yaml"
    file.write_text(f"policies: [{{{TAX}}}]", encoding="utf-8-sig")

    command.check(file)
    words = " ".join(capsys.readouterr().out.split())
    command.check(file, json=True)
    data = json.loads(capsys.readouterr().out)

    assert "billing personal data types policy gets none all tax 7 years, soft_delete" in words
    assert "add keep_at_least" in words
    assert {row["retention_seconds"] for row in data["rows"] if row["agent"] == "billing"} == {2555 * 86400}
    assert [gap["kind"] for gap in data["gaps"]] == ["overridden_by_erasure", "no_policy"]


@pytest.mark.parametrize(("content", "cause"), [(b"policies: []\nx: 1", "unknown"), (b"a:\n# \xa7 802", "UTF-8")])
def test_the_command_names_the_file_and_line_of_an_error(tmp_path, content, cause):
    file = tmp_path / "policies.yaml"
    file.write_bytes(content)

    with pytest.raises(ValueError, match=rf"policies\.yaml, line 2: .*{cause}"):
        command.check(file)
