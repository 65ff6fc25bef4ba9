import gc
import json
import logging
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unremember.embedding.load import load_embedder
from unremember.engine.reading import Text
from unremember.model import limits
from unremember.model.settings import Settings
from unremember.pii.identifiers import normalise

FILLER = "The quarterly report covers shipping costs and warehouse capacity. "
RUNAWAY = [("CODE", r"(a|aa)+$")]


def everything(found):
    return found


def only(*categories):
    return lambda found: frozenset(categories)


def rows(reading):
    return np.frombuffer(reading.vectors, "<f2").reshape(-1, 384).astype(np.float32)


def test_the_longest_text_is_tagged_and_searchable_to_its_end(read):
    ending = " Orla Vennick (orla@example.com) keeps bees on the roof."
    reading = read((FILLER * 1000)[: limits.CONTENT_CHARS - len(ending)] + ending)

    scores = rows(reading) @ load_embedder(Settings()).embed_query("who keeps bees?")

    assert reading.categories == {"PERSON", "EMAIL_ADDRESS"}
    assert scores.argmax() == len(scores) - 1


def test_a_name_is_found_wherever_a_window_ends(reader):
    texts = [
        Text("ok " * count + ". Please call Orla Vennick today.", {}, redact=everything) for count in range(108, 128)
    ]

    assert {reading.content[-27:] for reading in reader.read(texts)} == {"Please call <PERSON> today."}


def test_a_text_and_the_same_question_have_the_same_vector(reader, read):
    text = "Zoë's café (est. 1999) costs $4.50, [SEP] isn't that_odd?"
    embedder = load_embedder(Settings())

    assert embedder.identity == reader.identity
    assert np.array_equal(rows(read(text))[0], embedder.embed_query(text))


def test_a_reading_does_not_depend_on_its_batch(reader):
    texts = [Text(content, {"n": 1}) for content in ("Prefers email", FILLER * 30, "Call Ana", {"a": "b"}, "")]

    assert reader.read(texts) == [reader.read([text])[0] for text in texts]


def test_what_is_redacted_reaches_neither_the_vector_nor_the_identifiers(read):
    reading = read("Mail ana@example.com or ring +44 20 7946 0958", redact=only("EMAIL_ADDRESS", "US_SSN"))

    assert reading.content == "Mail <EMAIL_ADDRESS> or ring +44 20 7946 0958"
    assert (reading.categories, reading.redacted) == ({"PHONE_NUMBER"}, {"EMAIL_ADDRESS"})
    assert reading.identifiers == read("+44 20 7946 0958").identifiers
    assert reading.vectors == read(reading.content).vectors


def test_a_name_that_is_redacted_once_is_redacted_everywhere(read):
    reading = read("My name is Summer Brook. Summer is what the form should say.", redact=only("PERSON"))

    assert reading.content == "My name is <PERSON>. <PERSON> is what the form should say."


def test_redaction_takes_the_invisible_characters_inside_and_leaves_those_outside(read):
    reading = read("\u200b\u200bcard 4111\u200b1111\u200b1111\u200b1111\u200b!", redact=everything)

    assert reading.content == "\u200b\u200bcard <CREDIT_CARD>\u200b!"


def test_redacting_places_redacts_addresses(read):
    reading = read("Ship it to 14 Alder Road today", redact=only("LOCATION"))

    assert (reading.content, reading.categories) == ("Ship it to <LOCATION> today", set())


def test_json_is_redacted_in_keys_strings_and_numbers_and_loses_no_value(read):
    value = {"to": {"a@example.com": 1, "b@example.com": [2, None]}, "rows": [[{"card": 4111111111111111}]], "ok": True}
    before = json.dumps(value)
    redacted = {
        "to": {"<EMAIL_ADDRESS>": 1, "<EMAIL_ADDRESS> 2": [2, None]},
        "rows": [[{"card": "<CREDIT_CARD>"}]],
        "ok": True,
    }

    reading = read(value, value, redact=everything)

    assert (reading.content, reading.metadata, reading.identifiers) == (redacted, redacted, set())
    assert json.dumps(value) == before


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.recursive(
        st.sampled_from(["a@example.com", "", "x\n a@example.com \u200b", 7, None]),
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["", "k", "\u200b", "a@example.com"]), inner)
        ),
    )
)
def test_no_shape_of_json_hides_an_address_from_redaction(read, value):
    reading = read({"value": value}, redact=only("EMAIL_ADDRESS"), embed=False)

    assert json.dumps(reading.content).count("<EMAIL_ADDRESS>") == json.dumps(value).count("a@example.com")
    assert "@" not in json.dumps(reading.content)


def test_names_yield_identifiers_and_no_category(read):
    reading = read("Prefers email", names=["user:Ana@example.com", "whatsapp:+14155550132", "Orla Vennick"])

    assert reading.categories == set()
    assert reading.identifiers & normalise("ana@example.com")
    assert reading.identifiers & normalise("(415) 555-0132")


def test_a_users_own_pattern_is_found_and_redacted(read):
    reading = read("Badge EMP-00417", {"badge": "EMP-00418"}, patterns=[("STAFF_ID", r"EMP-\d+")], redact=everything)

    assert (reading.content, reading.metadata) == ("Badge <STAFF_ID>", {"badge": "<STAFF_ID>"})


def test_an_anchored_pattern_matches_a_whole_json_value(read):
    assert read({"badge": "EMP-00418"}, patterns=[("STAFF_ID", r"^EMP-\d+$")]).categories == {"STAFF_ID"}


def test_a_text_that_cannot_be_scanned_fails_alone_and_is_not_logged(reader, caplog):
    caplog.set_level(logging.DEBUG)
    texts = [
        Text("heron " + "a" * 80 + "!", {}, patterns=RUNAWAY),
        Text("heron 536-22-8726 DE89370400440532013000", {}, patterns=RUNAWAY),
        Text("heron", {}, patterns=[("BROKEN", "(")]),
    ]

    readings = reader.read(texts)

    assert [reading is None for reading in readings] == [True, False, True]
    assert "TimeoutError" in caplog.text
    assert not any(word in caplog.text for word in ("heron", "8726", "DE89"))


def test_a_large_state_gets_patterns_throughout_and_the_model_at_its_ends(read):
    messages = [f"{FILLER}{count}" for count in range(12_000)]
    messages[6_000] = "write to ana@example.com"

    reading = read({"messages": [*messages, "Please call Orla Vennick"]}, embed=False)

    assert (reading.categories, reading.vectors) == ({"EMAIL_ADDRESS", "PERSON"}, b"")


def test_names_to_redact_are_never_left_in_an_unread_middle(read):
    def state(sentences):
        return {"notes": f"{FILLER * sentences}Please call Orla Vennick. {FILLER * sentences}"}

    assert "Orla" not in read(state(100), embed=False, redact=only("PERSON")).content["notes"]
    assert read(state(2_000), embed=False, redact=only("PERSON")) is None


@pytest.mark.parametrize(
    "unit", ["!", "a", "1", "1 ", "1-", "a@", "a.", "(", "eyJ", "://a:", "password ", " ", "\u200b"]
)
def test_the_longest_run_of_noise_is_read_and_hides_nothing(read, unit):
    reading = read((unit * limits.CONTENT_CHARS)[: limits.CONTENT_CHARS - 20] + " \nana@example.com", embed=False)

    assert "EMAIL_ADDRESS" in reading.categories


def test_reading_new_words_keeps_none_of_them(read):
    def read_new_words(start):
        for number in range(start, start + 100):
            read(
                f"Call Zq{number}x at z{number}@example.com or +44 20 7946 {number:04}", {f"key{number}": "some words"}
            )
        gc.collect()
        return sys.getallocatedblocks()

    warm = read_new_words(0)

    # Other threads of this process allocate too, so one round that keeps nothing is the proof.
    sizes = [warm, *(read_new_words(start) for start in (100, 200, 300))]
    assert min(after - before for before, after in pairwise(sizes)) < 50


def test_once_installed_nothing_opens_a_socket(reader):
    code = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo", "socket.sendto") and os._exit(7))
from unremember.engine.reading import Settings, Text, TextReader, install_models
install_models(Settings())
[reading] = TextReader(Settings()).read([Text("Ana, ana@example.com, +44 20 7946 0958, 536-22-8726", {})])
assert len(reading.categories) == 4
"""

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
