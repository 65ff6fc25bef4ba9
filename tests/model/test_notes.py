import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from unremember.model.notes import KEY_NAME, checkpoint_text, open_note, parse_checkpoint, sign_note, verifier_key

KEY, OTHER_KEY = (Ed25519PrivateKey.from_private_bytes(bytes([seed]) * 32) for seed in (1, 2))
PUBLIC = verifier_key(KEY_NAME, KEY.public_key())
ROOT = bytes(range(32))
TEXT = checkpoint_text("unremember/acme", 12, ROOT)
NOTE = sign_note(TEXT, KEY_NAME, KEY)


def test_a_signed_checkpoint_opens_with_the_public_key_alone():
    assert TEXT == "unremember/acme\n12\nAAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=\n"
    assert NOTE.startswith(f"{TEXT}\n\u2014 unremember ")
    assert parse_checkpoint(open_note(NOTE, f"{PUBLIC}\n")) == ("unremember/acme", 12, ROOT)


@pytest.mark.parametrize("text", ["\n", "two\n\nparagraphs\n\n", "Zo\u00eb\u2028\n", NOTE])
def test_any_text_comes_back_as_it_was_signed(text):
    assert open_note(sign_note(text, KEY_NAME, KEY), PUBLIC) == text


def test_a_note_with_any_character_changed_or_dropped_is_refused():
    for at in range(len(NOTE)):
        for replacement in ("", "g" if NOTE[at] < "a" else "A"):
            with pytest.raises(ValueError, match="note"):
                open_note(NOTE[:at] + replacement + NOTE[at + 1 :], PUBLIC)


def test_another_keys_signature_neither_counts_nor_gets_in_the_way():
    theirs = sign_note(TEXT, KEY_NAME, OTHER_KEY)

    with pytest.raises(ValueError, match="not signed with this key"):
        open_note(theirs, PUBLIC)
    assert open_note(theirs + NOTE.removeprefix(TEXT + "\n"), PUBLIC) == TEXT


@pytest.mark.parametrize("note", ["", TEXT, TEXT + "\n", NOTE.replace("\n", "\r\n"), NOTE + "x", "\ud800" + NOTE])
def test_what_is_no_note_is_refused(note):
    with pytest.raises(ValueError, match="not a signed note"):
        open_note(note, PUBLIC)


@pytest.mark.parametrize("key", ["", PUBLIC[:-1], PUBLIC[:-4] + "AAAA", "x" + PUBLIC])
def test_a_key_that_was_copied_wrongly_is_named_as_the_cause(key):
    with pytest.raises(ValueError, match="not a public key"):
        open_note(NOTE, key)


@pytest.mark.parametrize(("text", "name"), [("no newline", "a"), ("tab\t\n", "a"), ("a\n", "a b"), ("a\n", "a+b")])
def test_nothing_is_signed_that_a_verifier_would_refuse(text, name):
    with pytest.raises(ValueError, match=r"text must|name cannot"):
        sign_note(text, name, KEY)


@pytest.mark.parametrize(("old", "new"), [("12", "012"), ("12", "-1"), ("AAEC", ""), ("=\n", "="), ("acme", "a\nb")])
def test_a_malformed_checkpoint_is_refused(old, new):
    with pytest.raises(ValueError, match="not a checkpoint"):
        parse_checkpoint(TEXT.replace(old, new))


def test_an_origin_cannot_smuggle_in_another_size_and_root():
    with pytest.raises(ValueError, match="one line"):
        checkpoint_text(TEXT.rstrip(), 13, ROOT)
