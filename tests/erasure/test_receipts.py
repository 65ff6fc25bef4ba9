"""A receipt says what is done, what is pending and until when, and can be checked with the public key."""

from datetime import timedelta

import pytest

from tests.erasure.support import at_stage, desk_of, producer_of, refusal
from tests.support.gateways import paused
from unremember.engine import removing
from unremember.model import notes
from unremember.model.errors import Unavailable
from unremember.model.keyring import Keyring
from unremember.model.reasons import Reason
from unremember.model.receipt_notes import receipt_text
from unremember.rules.locations import ALLOWANCE
from unremember.vault.folders import MIRROR


def states(receipt):
    return {each.name: each.state for each in receipt.locations}


def test_a_receipt_is_removed_only_once_the_writes_before_it_have_left_the_queues(stack, memory):
    fact = memory.remember("Prefers email", subject="ana")
    with producer_of(stack, memory) as producer, paused(stack, "tagger"):
        producer.remember("Prefers letters", subject="ana")
        hidden = memory.forget(subject="ana")
        with desk_of(stack) as desk, pytest.raises(Unavailable, match="tagger"):
            removing.drain(desk, patience=1)
        assert memory.receipt(hidden.id).stage == "hidden"

    removed = at_stage(memory, hidden, "removed")

    assert [states(hidden)[name] for name in ("reads", "read model", "queues", "ledger")] == [
        *["done"] * 2,
        *["pending"] * 2,
    ]
    assert {states(removed)[name] for name in ("reads", "read model", "topics", "archive", "queues", "ledger")} == {
        "done"
    }
    for files in (each for each in removed.locations if each.name.endswith(" files")):
        assert (files.state, files.count) == ("pending", 1)
        assert files.deadline == removed.requested_at + timedelta(hours=1, microseconds=ALLOWANCE)
    with desk_of(stack) as desk:
        mirrored = b"".join(desk.vault.get(MIRROR, name) or b"" for name in desk.vault.names(MIRROR))
    assert fact.id.encode() in mirrored
    assert list(memory.list(subject="ana")) == []


def test_a_receipt_names_who_had_been_given_the_memory_and_what_is_out_of_reach(tenant, memory):
    fact = memory.remember("Prefers email", subject="ana")
    memory.remember("Prefers email", subject="ben")
    tenant.client(role="agent", agent="planner").recall("email", subject="ana")
    tenant.client(role="agent", agent="stranger").recall("email", subject="ben")
    list(tenant.client(role="officer", label="dpo").export(subject="ana"))

    receipt = memory.forget(fact.id)

    assert [name.split()[0] for name in receipt.recalled_by] == ["dpo", "planner"]
    [exports] = [each for each in receipt.locations if each.name == "exports"]
    assert exports.state == "unresolved"
    assert "dpo" in exports.note
    assert all(any(word in each for each in receipt.out_of_reach) for word in ("context", "Exports", "weights"))


def test_a_receipt_is_signed_and_shown_only_to_its_requester_and_to_those_who_oversee(stack, tenant):
    agent = tenant.client(role="agent")
    receipt = agent.forget(agent.remember("Prefers email", subject="ana").id)
    public_key = notes.public_key_of(Keyring.load(stack.settings().keyring).signing_key)

    signed = notes.open_note(receipt.signature, public_key)

    assert signed == receipt_text(receipt.model_dump(mode="json"))
    assert signed != receipt_text(receipt.model_dump(mode="json") | {"stage": "complete"})
    assert tenant.client(role="auditor").receipt(receipt.id).count == 1
    assert refusal(tenant.client(role="agent").receipt, receipt.id) is Reason.NOT_FOUND
