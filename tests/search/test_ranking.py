import pytest

from tests.search.documents import ask, first, known, memory, select
from tests.search.facts import ABSENT, CUSTOMER, ENGINEER

ROWS = CUSTOMER + ENGINEER
FACTS = [fact for fact, _, _ in ROWS]
SMALL_TALK = [
    memory(f"{('Ana', 'Ben')[turn % 2]}: {text}", "small talk")
    for turn, text in enumerate(["Hi!", "Hello, all well?", "Busy week at work.", "Same here.", "Rain again.", "Bye!"])
]


@pytest.mark.parametrize(("thread", "label"), [(None, ""), ("notes", ""), ("chat", "Ana: ")])
def test_a_plain_match_comes_first_whatever_stands_beside_it(thread, label):
    selection = select(memory(label + fact, thread, id=fact) for fact in FACTS)

    assert [ask(selection, fact)[0].id for fact in FACTS] == FACTS
    assert [ask(selection, question)[0].id for _, question, _ in ROWS] == FACTS


def test_an_exact_match_beats_a_richer_answer_that_follows_it():
    turns = ["Ben: Is the boiler fixed?", "Ana: I had the boiler fixed by Marco last week, and we paid him in cash."]

    assert first([*SMALL_TALK, *(memory(turn, "t") for turn in turns)], turns[0]) == turns[0]


def test_facts_are_found_beside_conversations():
    selection = select([*SMALL_TALK, *FACTS])

    assert [ask(selection, question)[0].id for _, question, _ in ROWS] == FACTS


def test_a_question_in_other_words_mostly_finds_its_fact_among_the_first_three():
    selection = select(FACTS)

    assert sum(fact in [hit.id for hit in ask(selection, question, 3)] for fact, _, question in ROWS) >= 45


def test_an_answer_is_found_by_the_question_before_it_in_its_own_thread_only():
    selection = select(
        [
            *SMALL_TALK,
            memory("Ben: Which instrument do you play?", "a"),
            memory("Ana: The small red one.", "b", id="elsewhere"),
            memory("Ana: The small red one.", "a", id="reply"),
        ]
    )

    assert "reply" in [hit.id for hit in ask(selection, "Which instrument does Ana play?", 2)]
    assert "elsewhere" not in [hit.id for hit in ask(selection, "Which instrument does Ana play?", 2)]


def test_the_named_speaker_beats_one_who_only_says_the_name():
    turns = [memory("Ben: Ana, my favourite food is ramen.", "a"), memory("Ana: Ben, my favourite food is ramen.", "b")]

    assert first([*SMALL_TALK, *turns], "What is Ana's favourite food?").startswith("Ana")
    assert first([*SMALL_TALK, *turns], "what is ben's favourite food?").startswith("Ben")


@pytest.mark.parametrize(
    ("when", "day"), [("on 3 May 2025", "2025-05-03"), ("in August", "2025-08-20"), ("last week", "2026-03-10")]
)
def test_a_date_in_the_question_picks_among_like_memories(when, day):
    days = ["2025-01-01", "2025-05-03", "2025-05-20", "2025-08-20", "2026-03-10"]

    assert first([memory("Had dinner with a client", at=at, id=at) for at in days], f"Who was at dinner {when}?") == day


def test_a_date_in_the_text_beats_a_memory_that_was_only_stored_on_it():
    assert first([*FACTS, memory("Ordered a cake", at="2026-03-14")], "whose birthday is on 14 March?") == FACTS[6]


def test_a_fact_at_the_very_end_of_the_longest_text_is_found():
    ending = " The spare key is under the green flowerpot."
    text = ("The committee reviewed the quarterly figures and adjourned. " * 1100)[: 64_000 - len(ending)] + ending

    best = ask(select([*FACTS, memory(text, id="long")]), "where is the spare key?")[0]

    assert (best.id, best.relevant) == ("long", True)


@pytest.mark.parametrize("size", [1, 5, 25])
def test_few_answerable_questions_are_unknown_and_most_absent_topics_are(size):
    answerable, absent = [], []
    for start in range(0, len(ROWS), size):
        rows = ROWS[start : start + size]
        selection = select(fact for fact, _, _ in rows)
        answerable += [known(selection, question) for row in rows for question in row[1:]]
        absent += [known(selection, question) for question in ABSENT]

    assert answerable.count(False) <= 0.06 * len(answerable)
    assert absent.count(False) >= 0.8 * len(absent)


@pytest.mark.parametrize("size", [1, 5, 50])
def test_a_way_of_contact_is_relevant_to_how_to_reach_someone(size):
    best = ask(select(FACTS[:size]), "how do we reach her?")[0]

    assert (best.id, best.relevant) == ("Prefers email", True)


def test_a_shared_name_does_not_make_a_topic_known():
    selection = select(f"Ana {fact[0].lower()}{fact[1:]}" for fact in FACTS[:6])

    assert not known(selection, "Does Ana have a tattoo?")
    assert known(selection, "What is Ana's profession?")


def test_a_question_without_a_topic_is_answered_by_anything_of_its_person_or_day():
    selection = select([memory("Ana ordered a cake", at="2026-03-17")])

    assert known(selection, "What do you know about me?")
    assert known(selection, "What do we know about Ana?")
    assert known(selection, "What happened yesterday?")
    assert not known(selection, "What do we know about Zoltan?")
    assert not known(selection, "What happened in June 2020?")


def test_a_memory_gains_nothing_from_one_beside_it_that_shares_no_thread():
    selection = select([memory("Noted", id="beside"), *FACTS[:10], memory("Noted", id="far")])

    scores = {hit.id: hit.score for hit in ask(selection, "does she prefer email?", 12)}

    assert scores["beside"] == scores["far"]
