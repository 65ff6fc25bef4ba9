import io
import json
import socket
from datetime import UTC, datetime, timedelta

import pytest

from unremember.client import Memory, Refused, Unavailable
from unremember.client.importing import Import

NOW = datetime.now(UTC).replace(microsecond=0)
DAY = timedelta(days=1)


def contents(memory, **scope):
    return [each.content for each in memory.list(**scope)]


def test_a_rerun_of_a_reordered_and_longer_file_adds_only_what_is_missing(memory, bring):
    turn = {"content": "yes", "subject": "ana", "type": "transcript", "thread": "t1"}
    rows = [turn, turn, {"content": "Lives in Porto", "subject": "ana", "key": "home", "created_at": NOW - 9 * DAY}]
    rows.append({"content": "Lives in Braga", "subject": "ana", "key": "home", "created_at": NOW - DAY})

    first, _ = bring(memory, rows)
    second, _ = bring(memory, [{"content": "Has a cat", "subject": "ana"}, *reversed(rows)])

    assert (first.imported, second.imported, second.already_there) == (4, 1, 4)
    assert len(list(memory.export())) == 5


def test_a_rows_own_dates_set_its_deadline_and_never_extend_its_policy(memory, bring):
    rows = [
        {"content": "old", "subject": "ana", "created_at": NOW - 80 * DAY},
        {"content": "brief", "subject": "ana", "expires_at": NOW + DAY},
        {"content": "hopeful", "subject": "ana", "recorded_at": NOW, "expires_at": NOW + 900 * DAY},
    ]

    report, _ = bring(memory, rows)

    assert [each.expires_at - NOW for each in memory.list(subject="ana")] == [10 * DAY, DAY, 90 * DAY]
    assert report.shortened == 1


def test_expired_rows_and_rows_without_a_policy_wait_for_confirmation(tenant, bring):
    facts = {"id": "facts", "memory_types": ["semantic"], "applies_to_agents": ["*"], "retention_days": 10}
    tenant.admin.apply_policy(json.dumps({"policies": [facts | {"purge_strategy": "hard_delete"}]}))
    agent = tenant.client(role="agent")
    rows = [
        {"id": "a", "content": "too old", "subject": "ana", "created_at": NOW - 11 * DAY},
        {"content": "made of the old", "subject": "ana", "derived_from": ["a"]},
        {"content": "no policy", "subject": "ana", "type": "episodic"},
        {"content": "fine", "subject": "ana"},
    ]

    with pytest.raises(Refused, match="needs_confirmation") as refusal:
        bring(agent, rows)
    assert refusal.value.count == 3
    assert contents(agent, subject="ana") == []

    report, rejects = bring(agent, rows, confirm=True)
    assert (report.imported, report.expired, report.no_policy, report.rejected) == (2, 2, 1, 0)
    assert [(each.line, each.reason) for each in rejects] == [(1, "expired"), (2, "expired")]
    assert contents(agent, subject="ana") == ["no policy", "fine"]


def test_a_row_that_names_nobody_is_shared_only_when_someone_says_so(memory, bring):
    rows = [{"content": "unsaid"}, {"content": "null", "subject": None}, {"content": "said", "shared": True}]

    _, rejects = bring(memory, rows)
    assert [each.reason for each in rejects] == ["no_subject"] * 2
    assert contents(memory) == ["said"]

    bring(memory, [{"content": "flagged"}, {"content": "hers", "user_id": "ana"}], shared=True)
    assert contents(memory) == ["said", "flagged"]


def test_bad_rows_are_rejected_with_line_and_reason_and_the_rest_go_in(memory, bring):
    lines = [
        '{"content": "first", "subject": "ana"}',
        '{"content": "cut off',
        "",
        '{"content": "my password is hunter22x", "subject": "ana"}',
        '{"content": "a\\u0000b", "subject": "ana"}',
        "[" * 5000 + "]" * 5000,
        '{"content": "orphan", "subject": "ana", "derived_from": ["nowhere"]}',
        '{"content": "last", "subject": "ana"}',
    ]

    _, rejects = bring(memory, "\n".join(lines))

    found = [(each.line, each.reason) for each in rejects]
    assert found == [(2, "invalid"), (4, "secret"), (5, "invalid"), (6, "invalid"), (7, "unknown_source")]
    assert contents(memory, subject="ana") == ["first", "last"]


def test_lineage_holds_in_any_order_of_rows(memory, bring):
    rows = [
        {"id": "c", "content": "plan", "derived_from": ["a", "b"]},
        {"id": "b", "content": "summary", "derived_from": ["a"]},
        {"id": "a", "content": "fact"},
        {"id": "x", "content": "hen", "derived_from": ["y"]},
        {"id": "y", "content": "egg", "derived_from": ["x"]},
        {"id": "s", "content": "my password is hunter22x"},
        {"content": "made of a refused row", "derived_from": ["s"]},
    ]

    report, rejects = bring(memory, rows, subject="ana")

    assert (report.imported, report.ready) == (3, 0)
    assert [each.reason for each in rejects] == ["invalid", "invalid", "secret", "unknown_source"]
    assert memory.forget(source="a").count == 3


def test_an_import_never_brings_back_what_was_forgotten(memory, bring):
    memory.forget(memory.remember("Is afraid of geese", subject="ana").id)

    _, rejects = bring(memory, [{"content": "Is afraid of geese", "subject": "ana", "origin": "user_statement"}])

    assert [each.reason for each in rejects] == ["tombstoned"]


def test_what_mem0_gives_keeps_its_person_clock_and_metadata(memory, bring):
    row = {"id": "9f1c", "memory": "Is vegetarian", "hash": "5d41", "metadata": {"topic": "food"}, "updated_at": None}
    row |= {"created_at": (NOW - DAY).isoformat(), "user_id": 42, "agent_id": "Chef (v2)", "run_id": "r1"}

    bring(memory, json.dumps({"results": [row], "relations": []}, indent=2))

    [found] = memory.recall("what do they eat?", subject="42")
    assert (found.content, found.recorded_at, found.thread, found.source) == ("Is vegetarian", NOW - DAY, "r1", "9f1c")
    assert found.metadata == {"topic": "food", "mem0_agent_id": "Chef (v2)"}


def test_the_last_value_of_a_key_wins_across_many_requests(memory, bring):
    rows = [{"content": {"n": n}, "type": "checkpoint", "key": f"k{n % 260}", "replace": True} for n in range(270)]

    report, _ = bring(memory, rows, shared=True)

    assert report.imported == 270
    assert sorted(each["n"] for each in contents(memory, types=["checkpoint"])) == list(range(10, 270))


def test_a_key_that_may_not_write_hears_so_before_anything_is_read(tenant, bring):
    with pytest.raises(Refused, match="forbidden"):
        bring(tenant.client(role="auditor"), [{"content": "x", "subject": "ana"}])


def test_an_outage_that_outlasts_its_patience_is_raised(memory):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        nowhere = Memory(f"http://127.0.0.1:{unanswered.getsockname()[1]}", memory.token.text)
        with pytest.raises(Unavailable):
            Import(nowhere, io.BytesIO(b"content\nx\n"), patience=0.3)
