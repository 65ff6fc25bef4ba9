"""A bundle proves what it shows, and every change to it is found and located."""

import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.auditor import trails
from tests.auditor.trails import KEY, edited, entry, index_of, last_checkpoint, lines_of, saved, trail, verified
from unremember.auditor import bundle, kept
from unremember.auditor.findings import Tampered
from unremember.auditor.leaves import readable
from unremember.auditor.verifying import verify, verify_file
from unremember.events import codec
from unremember.events.audit import Entry
from unremember.model.keyring import Keyring

SOUND = lines_of(trail())
EVERY_ENTRY = range(30)


def fault(lines, *earlier):
    with pytest.raises(Tampered) as caught:
        verified(lines, *earlier)
    return caught.value.kind, caught.value.first, caught.value.last, caught.value.line


def test_a_sound_bundle_verifies_and_shows_each_entry():
    seen = []

    found = verified(SOUND, visit=seen.append)

    assert (found.tenant, found.entries, found.checkpoints, found.current) == ("acme", 30, 3, True)
    assert [each["seq"] for each in seen] == list(EVERY_ENTRY)
    assert (seen[2]["at"], seen[2]["agent"]) == ("2027-01-01T02:00:00.000000Z", "Büro")


_LONGS = st.integers(-(2**63), 2**63 - 1)
_TIMES = _LONGS | st.integers(0, 2**58)
_TEXTS = st.text() | st.just("x" * 2000)


@given(
    st.builds(
        Entry,
        **dict.fromkeys(("tenant", "id", "action", "initiator"), _TEXTS),
        seq=_LONGS,
        at=_TIMES,
        due=st.none() | _TIMES,
        count=st.none() | _LONGS,
        detail=st.none() | _TEXTS,
        memory_ids=st.lists(_TEXTS),
    )
)
def test_the_readable_fields_encode_to_the_bytes_on_the_topic(any_entry):
    layout, fields = readable(codec.encode(any_entry))
    del fields["hash"]

    assert layout.leaf(json.loads(json.dumps(fields))) == codec.encode(any_entry)


def test_an_edited_entry_is_located():
    for seq in EVERY_ENTRY:
        at = index_of(SOUND, seq)
        for change in ({"agent": "other"}, {"seq": 99}, {"case": "new"}, {"approved": True}, {"at": "2027-01-01"}):
            changed = [*SOUND[:at], edited(SOUND[at], **change), *SOUND[at + 1 :]]
            assert fault(changed) == ("edited", seq, seq, at + 1)


def test_an_edit_with_a_new_hash_is_located_between_two_checkpoints():
    at = index_of(SOUND, 14)

    assert fault([*SOUND[:at], edited(SOUND[at], agent="x", rehash=True), *SOUND[at + 1 :]])[:3] == ("altered", 10, 19)


def test_a_dropped_entry_is_located():
    for seq in EVERY_ENTRY:
        at = index_of(SOUND, seq)
        assert fault(SOUND[:at] + SOUND[at + 1 :]) == ("dropped", seq, seq, at + 1)


def test_reordered_entries_are_located():
    for seq in EVERY_ENTRY[:-1]:
        lines, a, b = list(SOUND), index_of(SOUND, seq), index_of(SOUND, seq + 1)
        lines[a], lines[b] = lines[b], lines[a]
        assert fault(lines) == ("reordered", seq, seq, a + 1)


@pytest.mark.parametrize("forgery", [{}, {"agent": "x"}, {"agent": "x", "rehash": True}])
def test_an_inserted_entry_is_located(forgery):
    for seq in EVERY_ENTRY:
        at = index_of(SOUND, seq)
        for place in (at, at + 1):
            kind, _, _, line = fault([*SOUND[:place], edited(SOUND[at], **forgery), *SOUND[place:]])
            # Where both lines have a true hash, either may be the forgery.
            assert (kind, line) == ("inserted", place + 1 if forgery == {"agent": "x"} else at + 2)


def test_an_entry_that_no_checkpoint_covers_is_not_accepted():
    forged = edited(SOUND[index_of(SOUND, 29)], seq=30, rehash=True)

    assert fault([*SOUND[:-1], forged, SOUND[-1]])[:3] == ("inserted", 30, 30)
    assert fault([*SOUND, forged])[0] == "inserted"


def test_no_line_can_be_dropped_or_repeated_and_no_end_cut_off():
    for at in range(1, len(SOUND)):
        for changed in (SOUND[:at] + SOUND[at + 1 :], SOUND[: at + 1] + SOUND[at:], SOUND[:at]):
            with pytest.raises(Tampered):
                verified(changed)


def test_no_byte_can_be_changed():
    whole = b"".join(lines_of(trail(3), every=2))
    for at in range(len(whole)):
        with pytest.raises((Tampered, ValueError)):
            verified([whole[:at], bytes([whole[at] ^ 1]), whole[at + 1 :]])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'{"seq"', b'{"action":"forget","seq"'),
        (b'"recall"', b'"\\u0072ecall"'),
        (b'"count":1', b'"count":true'),
        (b'"count":1', b'"count":1.0'),
        (b'01:00:00.000000Z"', b'02:00:00.000000+01:00"'),
        (b'000000Z"', b'0000009Z"'),
        (b'["m0"]', b'{"m0":"m7"}'),
    ],
)
def test_a_line_that_could_be_read_in_another_way_is_refused(old, new):
    at = index_of(SOUND, 1)
    assert old in SOUND[at]

    assert fault([*SOUND[:at], SOUND[at].replace(old, new), *SOUND[at + 1 :]])[1:] == (1, 1, at + 1)


def test_a_bundle_cannot_rename_fields_with_a_layout_of_its_own():
    def swapped(line):
        return line.replace(b'"agent', b'"@').replace(b'"pipeline', b'"agent').replace(b'"@', b'"pipeline')

    assert fault(map(swapped, SOUND))[::3] == ("damaged", 2)


def test_a_bundle_verifies_as_other_tools_save_it():
    spaced = [json.dumps(json.loads(line), sort_keys=True).encode() + b"\r\n" for line in SOUND]

    assert verified([b"\xef\xbb\xbf", *spaced, b"\r\n"]) == verified(SOUND)


def test_a_bundle_signed_with_another_key_is_refused():
    assert fault(lines_of(trail(), keyring=Keyring.generate()))[0] == "signature"


def test_a_bundle_extends_each_checkpoint_that_was_kept():
    earlier = [last_checkpoint(lines_of(trail(size))) for size in (17, 30, 1)]

    assert verified(SOUND, *earlier).extends == (1, 17, 30)


def test_an_earlier_checkpoint_shows_a_history_that_was_cut_short():
    shorter = lines_of(trail(20))
    assert verified(shorter).entries == 20

    assert fault(shorter, last_checkpoint(SOUND))[:3] == ("cut_short", 20, 29)


def test_an_earlier_checkpoint_shows_a_history_that_was_rewritten_and_signed_again(tmp_path):
    rewritten = lines_of([entry(seq, agent="other") if seq == 12 else entry(seq) for seq in range(40)])
    assert verified(rewritten).entries == 40

    assert fault(rewritten, last_checkpoint(SOUND))[:3] == ("rewritten", 0, 29)
    assert fault(rewritten, last_checkpoint(SOUND), last_checkpoint(lines_of(trail(8))))[:3] == ("rewritten", 8, 29)
    with pytest.raises(Tampered, match="entry 12 differs"):
        kept.verify_against(saved(tmp_path / "now", rewritten), KEY, [saved(tmp_path / "then", SOUND)])


def test_a_checkpoint_of_another_tenant_is_a_mistake_and_no_accusation():
    with pytest.raises(ValueError, match="kept is of other"):
        verified(SOUND, last_checkpoint(SOUND)._replace(origin="other", size=99))


@pytest.mark.parametrize(
    ("tamper", "found"),
    [
        (lambda leaves: leaves[3:], ("dropped", 0, 2)),
        (lambda leaves: [*leaves[:5], (10, b"junk"), *leaves[6:]], ("damaged", 5, 5)),
        (lambda leaves: [*leaves[:5], (10, codec.encode(entry(5, agent="x"))), *leaves[6:]], ("altered", 0, 9)),
        (lambda leaves: [*leaves[:6], *leaves[5:]], ("inserted", 5, 5)),
    ],
)
def test_an_export_does_not_hide_what_was_done_to_the_topic(tamper, found):
    leaves, checkpoints = trails.records_of(trail())

    lines = bundle.lines(trails.ORIGIN, tamper(leaves), checkpoints, trails.KEYRING.signing_key, current=True)

    assert fault(lines)[:3] == found


def test_entries_after_the_last_checkpoint_are_left_out_and_counted():
    leaves, checkpoints = trails.records_of(trail(27))

    found = verified(bundle.lines(trails.ORIGIN, leaves, checkpoints[:2], trails.KEYRING.signing_key, current=False))

    assert (found.entries, found.unsigned, found.current) == (20, 7, False)


def test_memory_does_not_grow_with_the_bundle(tmp_path):
    peaks = []
    for size in (400, 4000):
        path = saved(tmp_path / "bundle", lines_of(trail(size), every=100))
        tracemalloc.start()
        verify_file(path, KEY)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()

    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("data", [b"", b"seq,at\n", b"[" * 100_000, "{}".encode("utf-16")], ids=range(4))
def test_a_file_that_is_no_bundle_is_called_so(data):
    with pytest.raises(ValueError, match="not the header of a bundle"):
        verify(io.BytesIO(data), KEY)
