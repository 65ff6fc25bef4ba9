"""Tombstones refuse the re-learning of what was purged, and never ordinary work."""

from datetime import UTC, datetime, timedelta

from tests.erasure.support import expire, refusal, stored
from tests.support.stack import without
from tests.support.waiting import eventually
from unremember.model.reasons import Reason


def test_the_same_words_about_the_same_person_are_refused_whatever_their_case_spacing_or_form(memory):
    fact = memory.remember("Goes to the caf\u00e9 daily", subject="ana")
    memory.correct(fact.id, "Goes to the gym daily")
    memory.forget(fact.id)

    for text in ("GOES  to the cafe\u0301 daily ", "Goes to the gym daily"):
        assert refusal(memory.remember, text, subject="ana") is Reason.TOMBSTONED
    assert refusal(memory.remember, "Goes to the gym daily", subject="ben", about=["ana"]) is Reason.TOMBSTONED
    assert memory.remember("Goes to the gym daily", subject="ben").status == "active"


def test_the_persons_own_new_statement_passes_and_what_rests_on_it_but_never_an_import(memory):
    said_before = memory.remember("I do not eat meat", subject="ana", origin="user_statement")
    memory.forget([memory.remember(text, subject="ana").id for text in ("Is vegetarian", "Avoids meat")])
    own = {"subject": "ana", "origin": "user_statement"}

    assert refusal(memory.remember, "Is vegetarian", imported=True, **own) is Reason.TOMBSTONED
    assert refusal(memory.remember, "Avoids meat", derived_from=[said_before.id]) is Reason.TOMBSTONED
    said_again = memory.remember("Is vegetarian", **own)
    assert memory.remember("Avoids meat", derived_from=[said_again.id]).subject == "ana"


def test_what_is_hidden_and_kept_cannot_be_learned_again_either(memory):
    fact = memory.remember("Owes 200 euros", subject="ana", about=["ben"])
    memory.correct(fact.id, "Owes 300 euros")
    memory.hold(fact.id, case="c-1")
    memory.forget(fact.id)

    for text in ("Owes 200 euros", "Owes 300 euros"):
        for whose in ({"subject": "ana"}, {"subject": "ben"}, {"subject": "carl", "about": ["ana"]}):
            assert refusal(memory.remember, text, **whose) is Reason.TOMBSTONED, (text, whose)
    assert memory.remember("Owes 300 euros", subject="carl").status == "active"


def test_an_expired_fact_is_refused_and_an_expired_episode_only_as_the_same_event_before_and_after_the_sweep(
    stack, memory
):
    when = datetime(2020, 1, 1, tzinfo=UTC)
    event = {"content": "Logged in", "subject": "ana", "type": "episodic", "thread": "t1", "valid_from": when}
    fact = {"content": "Is travelling", "subject": "ana"}
    written = memory.remember_many([event, fact])

    def outcomes(day):
        others = [event | {"thread": f"t1.{day}"}, event | {"valid_from": when + timedelta(days=day)}]
        return [getattr(each, "reason", None) for each in memory.remember_many([event, fact, *others])]

    with without(stack, "janitor"):
        expire(memory, *written)
        before = outcomes(1)
    eventually(lambda: stored(stack, *written) == 0)

    assert before == outcomes(2) == [Reason.TOMBSTONED, Reason.TOMBSTONED, None, None]


def test_a_statement_is_new_from_the_deadline_on_however_late_the_sweep_comes(stack, memory):
    fact = memory.remember("Is travelling", subject="ana")
    earlier = memory.remember("I am leaving soon", subject="ana", origin="user_statement")
    with without(stack, "janitor"):
        expire(memory, fact)
        later = memory.remember("I am on the road again", subject="ana", origin="user_statement")
    eventually(lambda: stored(stack, fact) == 0)

    assert refusal(memory.remember, "Is travelling", derived_from=[earlier.id]) is Reason.TOMBSTONED
    assert memory.remember("Is travelling", derived_from=[later.id]).status == "active"


def test_a_late_sweep_does_not_take_back_a_later_forget_of_the_same_words(stack, memory):
    expiring, forgotten = (memory.remember("Is travelling", subject="ana", source=each) for each in ("crm", "mail"))
    with without(stack, "janitor"):
        expire(memory, expiring)
        between = memory.remember("I am on the road again", subject="ana", origin="user_statement")
        memory.forget(forgotten.id)
    eventually(lambda: stored(stack, expiring) == 0)

    assert refusal(memory.remember, "Is travelling", derived_from=[between.id]) is Reason.TOMBSTONED


def test_state_checkpoints_transcripts_superseded_values_and_plain_deletes_leave_none(memory):
    items = [
        {"content": "Step one", "type": "shared_state", "key": "plan"},
        {"content": "Step two", "type": "checkpoint", "subject": "ana"},
        {"content": "Thank you", "type": "transcript", "subject": "ana"},
        {"content": "Likes blue", "subject": "ana", "key": "colour", "replace": True},
        {"content": "Lives in Porto", "subject": "ana", "key": "city"},
    ]
    written = memory.remember_many(items)
    memory.remember("Lives in Braga", subject="ana", key="city")
    assert memory.forget([each.id for each in written]).count == 5
    plain = {"content": "Has a cat", "subject": "ana"}
    memory.forget(memory.remember(**plain).id, tombstone=False)

    again = memory.remember_many([*items, plain])

    assert [getattr(each, "reason", None) for each in again] == [None] * 6
