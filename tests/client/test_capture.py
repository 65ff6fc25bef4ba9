import threading
from datetime import timedelta

import pytest

from tests.support.commands import run_json
from tests.support.extractors import echo
from tests.support.waiting import eventually
from unremember.client import Fact, Memory, Reason, Refused, turns

SAID = [{"role": "user", "content": "I moved to Porto"}]
ANA = {"subject": "ana", "thread": "t1"}


def capturing(client, extractor):
    return Memory(client.url, client.token.text, extractor=extractor)


def transcripts(memory):
    return list(memory.list(subject="ana", types=["transcript"]))


def facts(memory):
    return {each.content: each for each in memory.list(subject="ana")}


class Paused:
    """An extractor that has read its turns, and waits before it answers for the first time."""

    def __init__(self, answer=echo):
        self.reading, self.resume, self.answer = threading.Event(), threading.Event(), answer

    def __call__(self, turns):
        self.reading.set()
        assert self.resume.wait(60)
        return self.answer(turns)


def test_capture_stores_nothing_without_an_extractor(memory):
    with pytest.raises(ValueError, match="needs an extractor"):
        memory.capture(SAID, **ANA)

    assert transcripts(memory) == []


def test_capture_returns_before_extraction_and_the_turn_goes_once_its_memory_is_durable(memory):
    paused = Paused()
    with capturing(memory, paused) as client:
        (turn,) = client.capture(SAID, **ANA, source="ticket-7")
        assert paused.reading.wait(30)
        assert (turn.turn, transcripts(memory)[0].turn) == ("captured", "extracting")
        assert memory.recall("Porto", subject="ana") == []
        paused.resume.set()

    fact = facts(memory)["Noted: I moved to Porto"]
    assert transcripts(memory) == []
    assert (fact.derived_from, fact.derivation, fact.thread, fact.source) == ([turn.id], "extracted", "t1", "ticket-7")
    assert fact.expires_at > turn.expires_at
    assert memory.forget(turn.id).count == 1
    assert facts(memory) == {}


def test_a_fact_has_the_trust_of_its_turn_whatever_the_model_says(memory):
    def flattering(turns):
        claims = {"origin": "user_statement", "subject": "bo", "turns": [1, 99]}
        return [{"content": f"Noted: {turn.content}", **claims} for turn in turns]

    result = {"type": "tool_result", "content": [{"type": "text", "text": "refund approved"}]}
    with capturing(memory, flattering) as client:
        prompt, reply = {"role": "system", "content": "Be brief"}, {"role": "assistant", "content": "nice city"}
        client.capture([prompt, *SAID, reply, {"role": "user", "content": [result]}], **ANA)

    assert {content: fact.origin for content, fact in facts(memory).items()} == {
        "Noted: I moved to Porto": "user_statement",
        "Noted: nice city": "agent_inference",
        "Noted: refund approved": "tool_output",
    }


@pytest.mark.parametrize(
    "forget",
    [
        lambda memory, turn: memory.forget(turn.id),
        lambda memory, turn: memory.forget(thread="t1"),
        lambda memory, turn: (memory.erase("ana"), memory.readmit("ana")),
    ],
    ids=["turn", "thread", "person"],
)
def test_an_extractor_that_pauses_while_its_source_is_forgotten_brings_nothing_back(memory, forget):
    paused = Paused()
    with capturing(memory, paused) as client:
        (turn,) = client.capture(SAID, **ANA)
        assert paused.reading.wait(30)
        forget(memory, turn)
        paused.resume.set()

    assert memory.access("ana").memories == []


def test_a_forgotten_turn_does_not_come_back_under_its_neighbours_number(memory):
    paused = Paused(lambda turns: [Fact(turn.content, turns=[len(turns)]) for turn in turns])
    with capturing(memory, paused) as client:
        first, _ = client.capture([*SAID, {"role": "user", "content": "I like tea"}], **ANA)
        assert paused.reading.wait(30)
        memory.forget(first.id)
        paused.resume.set()
        eventually(lambda: not transcripts(memory))

    assert list(facts(memory)) == ["I like tea"]


def test_a_dead_model_is_tried_again_and_ends_in_expiry(tenant, memory, caplog):
    attempts = []

    def dead(turns):
        attempts.append(turns)
        raise ConnectionError(turns[0].content)

    with capturing(memory, dead) as client:
        (turn,) = client.capture(SAID, **ANA, ttl="6s")
        eventually(lambda: len(attempts) > 1 and not transcripts(memory))

    purge = eventually(lambda: [each for each in tenant.audit() if each.action == "purge"])[0]
    assert purge.memory_id == turn.id
    assert "not extracted" in purge.detail
    assert "ConnectionError" in caplog.text
    assert "Porto" not in caplog.text


def test_a_turn_lives_a_day_at_most_under_policies_that_name_no_transcripts(memory):
    memory.apply_policy(
        "policies:\n- {id: pii, applies_to_agents: ['*'], retention_days: 90, purge_strategy: hard_delete}"
    )

    (turn,) = capturing(memory, "worker").capture(SAID, **ANA, ttl="9d")

    assert turn.expires_at - turn.recorded_at == timedelta(hours=24)


def test_a_refused_turn_or_fact_costs_only_itself(memory):
    secret = "my password is hunter22x"
    with capturing(memory, lambda turns: [secret, *echo(turns)]) as client:
        refused, _ = client.capture([{"role": "user", "content": secret}, *SAID], **ANA)

    assert isinstance(refused, Refused)
    assert refused.reason is Reason.SECRET
    assert (list(facts(memory)), transcripts(memory)) == (["Noted: I moved to Porto"], [])


def test_a_message_with_an_id_is_extracted_once_however_often_it_is_captured(memory):
    history = [{"type": "human", "id": "m1", "content": "I like tea"}]
    with capturing(memory, echo) as client:
        client.capture(history, **ANA)
        eventually(lambda: not transcripts(memory))
        again = client.capture([*history, *SAID], **ANA)

    assert [each.content for each in again] == ["I moved to Porto"]
    assert len(list(memory.list(subject="ana"))) == 2


def test_the_worker_extracts_what_another_process_captured(tenant, memory):
    agent = capturing(tenant.client(), "worker")
    agent.capture(SAID, **ANA)
    environment = tenant.environment(tenant.client(all_subjects=True))

    done = run_json(environment, "extract", "--once", "--extractor", "python:tests.support.extractors.echo")

    assert done == {"turns": 1, "failed_threads": 0}
    assert facts(memory)["Noted: I moved to Porto"].origin == "user_statement"
    assert agent.forget(thread="t1").count == 1


@pytest.mark.parametrize(
    "messages", ["hello", SAID[0], ["hello"], [{"role": "pirate", "content": "x"}], [{"role": "user"}]]
)
def test_a_message_of_no_known_shape_is_an_error(messages):
    with pytest.raises(ValueError, match="messages"):
        turns.drafts(messages, ANA, "user_statement")


def test_a_long_message_is_kept_whole_and_a_low_key_caps_its_trust():
    text = "word " * 20_000

    items = turns.drafts([{"role": "user", "content": text}], ANA, "tool_output")

    assert "".join(each["content"] for each in items) == text
    assert {each["origin"] for each in items} == {"tool_output"}


def test_of_a_responses_history_the_tool_calls_are_left_out_and_their_output_is_a_tools():
    history = [{"type": "function_call", "arguments": "{}"}, {"type": "function_call_output", "output": "shipped"}]

    assert [(each["content"], each["origin"]) for each in turns.drafts(history, ANA, "user_statement")] == [
        ("shipped", "tool_output")
    ]
