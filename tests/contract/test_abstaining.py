"""`context` says when nothing is known, however little is stored."""

import pytest

from tests.search.documents import known, select
from tests.search.facts import ABSENT, CUSTOMER


def test_context_is_unknown_for_an_empty_scope_and_for_an_absent_topic(memory):
    fact = memory.remember("Is allergic to peanuts", subject="ana")

    assert memory.context("which foods must she avoid?", subject="ana").ids == [fact.id]
    for subject, question in (("ben", "which foods must she avoid?"), ("ana", "what is the capital of Mongolia?")):
        packed = memory.context(question, subject=subject)
        assert (packed.known, packed.ids, "peanuts" in packed.text) == (False, [], False)


@pytest.mark.parametrize("size", [1, 3])
def test_a_few_facts_about_the_user_answer_their_questions_and_few_others(size):
    def of_user(question):
        return question.replace(" she", " the user").replace(" her ", " the user's ").replace(" her?", " the user?")

    answerable, absent = [], []
    for start in range(0, len(CUSTOMER), size):
        rows = CUSTOMER[start : start + size]
        selection = select(f"User {fact[0].lower()}{fact[1:]}" for fact, _, _ in rows)
        answerable += [known(selection, of_user(question)) for row in rows for question in row[1:]]
        absent += [known(selection, of_user(question)) for question in ABSENT]

    assert answerable.count(False) <= 0.05 * len(answerable)
    assert absent.count(False) >= 0.8 * len(absent)
