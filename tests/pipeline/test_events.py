"""The .avsc files are the contract, and the decoder takes nothing else."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unremember.events import avro, codec
from unremember.events.commands import Command
from unremember.events.writes import Write


@pytest.mark.parametrize("event", avro.EVENTS.values())
def test_each_event_has_its_schema_file(event):
    schema = avro.schema_of(event)

    assert json.loads(avro.file_of(schema).read_text()) == schema, "Run `python -m unremember.events.avro`."


@given(st.text(), st.lists(st.text()), st.none() | st.integers(-(2**63), 2**63 - 1))
def test_a_write_comes_back_as_it_was_sent(text, about, time):
    write = Write(request_id="r", content=text, about=about, valid_from=time)

    assert codec.decode(codec.encode(write), Write) == write


@given(st.data())
def test_a_cut_or_lengthened_event_is_refused_without_quoting_it(data):
    whole = codec.encode(Write(request_id="r", content="teal-heron"))
    damaged = data.draw(
        st.integers(0, len(whole) - 1).map(lambda n: whole[:n]) | st.binary(min_size=1).map(whole.__add__)
    )

    with pytest.raises(codec.Undecodable) as refusal:
        codec.decode(damaged, Write)
    assert "heron" not in str(refusal.value)


def test_a_write_is_never_taken_for_a_command():
    with pytest.raises(codec.Undecodable):
        codec.decode(codec.encode(Write(request_id="r", content="text")), Command)
