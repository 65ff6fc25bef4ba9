import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unremember.search.corpus import Corpus, Document
from unremember.search.ranking import rank
from unremember.search.words import encode


def by_words(texts, question):
    """Ranks with all vectors equal, so that only words can tell the texts apart."""
    corpus = Corpus([Document(key, str(key), None, 0, False, encode(text), b"") for key, text in enumerate(texts)], 1)
    return rank(corpus.select(corpus.keys), question, np.ones(1), limit=9, now=0, similarity=np.zeros(len(texts)))


@pytest.mark.parametrize(
    ("question", "other", "wanted"),
    [
        ("paintings", "She hikes", "She PAINTED it"),
        ("what did she buy", "Sold a bike", "Bought a bike"),
        ("did he win", "He won't come", "He won"),
        ("did he win", "He won\u2019t come", "He won"),
        ("camping", "By the lake", "By the campfire"),
        ("camping", "The campaign", "The camp"),
        ("zoe muller", "Zoltan Maier", "Zoë Müller"),
        ("STRASSE", "Weg", "Straße"),
        ("INV-12-7", "Paid INV-7-12.", "Paid INV-12-7."),
        ("ana@example.org", "example@ana.org", "Write to <Ana@Example.org>."),
        ("order 88231", "order 88239", "order #88231"),
        ("retry count", '{"timeout": 3}', '{"retry_count": 3}'),
        ("東京", "京都の東に住んでいます", "私は東京に住んでいます。"),
        ("猫", "我有一只狗", "我有一只猫"),
        ("iphone", "我的电脑坏了", "我的iPhone坏了"),
        ("서울", "부산에서 살아요", "서울에서 살아요"),
        ("แมว", "ฉันชอบหมา", "ฉันชอบแมวมาก"),
        ("Москва", "Живёт в море", "Живёт в Москве"),
        ("दिल्ली", "वह दाल खाती है।", "घर दिल्ली।"),
        ("pizza", "pasta🍝", "“pizza”🍕"),
    ],
)
def test_words_match_across_forms_and_scripts(question, other, wanted):
    assert by_words([other, wanted], question)[0].key == 1


def test_no_word_can_be_read_from_the_encoding():
    assert b"heron" not in encode("Heron: the codename is teal-heron-12").lower()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(st.characters(exclude_categories=())), st.text(st.characters(exclude_categories=())))
def test_any_text_can_be_stored_and_asked(text, question):
    assert all(0 <= hit.score <= 1 for hit in by_words([text, question, ""], question))


@pytest.mark.parametrize("piece", ["a", "a-", "1.", " ", "A ", "語", "\ufdfa", "may 1 ", "é"])
def test_the_longest_text_works_as_a_memory_and_as_a_question(piece):
    text = piece * (63_990 // len(piece)) + " heron"

    assert len(encode(text)) < 20_000
    assert by_words(["tea", text], "heron")[0].key == by_words(["tea", text], text)[0].key == 1
