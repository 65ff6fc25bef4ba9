"""At `scrubbed`, no file holds the text, its words or its vector."""

import json

import pytest

from tests.erasure.support import ask, producer_of, refusal, word
from tests.support.commands import run_json
from tests.support.files import flush, holders
from tests.support.gateways import paused
from unremember.engine.catching_up import words_of
from unremember.events import topics
from unremember.events.facts import Body
from unremember.model.reasons import Reason
from unremember.search.words import HEADER

pytestmark = pytest.mark.timeout(400)


def test_after_an_erasure_and_a_scrub_no_file_holds_a_planted_word_its_stem_or_a_vector(stack, tenant, memory):
    names = "content metadata key subject source thread summary gist revised old state about refused queued"
    planted = {name: word() for name in names.split()}
    subject, kept = planted["subject"], word()
    ask(stack, "SELECT pg_switch_wal()")  # A checkpoint drops a full file of the WAL, so begin an empty one.
    bystander = memory.remember(f"Collects {kept}", subject="bystander", metadata={"shelf": 3})
    fact = memory.remember(
        f"Keeps {planted['content']}ing bees",
        metadata={"note": planted["metadata"]},
        **{name: planted[name] for name in ("subject", "key", "source", "thread")},
    )
    summary = memory.remember(f"In short, {planted['summary']}", subject=subject, derived_from=[fact.id])
    memory.remember(f"Shorter still, {planted['gist']}", subject=subject, derived_from=[summary.id])
    memory.correct(memory.remember(f"Lives at {planted['old']}", subject=subject).id, f"Lives at {planted['revised']}")
    memory.state.put("plan", {"call": planted["state"]}, about=[subject])
    # Long enough for Postgres to keep it out of line.
    memory.remember(f"Met {planted['about']}. " * 400, subject="colleague", about=[subject])
    assert (
        refusal(memory.remember, planted["refused"], subject=subject, derived_from=["0" * 32]) is Reason.UNKNOWN_SOURCE
    )
    assert memory.recall("bees", subject=subject)

    bodies = [each for each in tenant.facts(topics.RECORDS) if isinstance(each, Body) and each.id != bystander.id]
    vectors = [body.vectors[:32] for body in bodies if body.vectors]
    terms = [words_of(body)[4 * HEADER :][:32] for body in bodies if body.vectors]
    words = [each.encode() for each in planted.values()]  # Each is its own stem, or the start of it.
    with producer_of(stack, memory) as producer, paused(stack, "tagger"):
        producer.remember(f"Still to come: {planted['queued']}", subject=subject)
        receipt = memory.erase(subject)
    flush(stack)
    before = holders(stack.home, [*words, *vectors, *terms])
    assert len(vectors) >= 6
    assert before.keys() == {*words, *vectors, *terms}
    assert any(path.startswith("postgres/pg_wal/") for each in words for path in before[each])
    for place in ("kafka/memory-", "kafka/commands-", "kafka/records-"):
        assert any(path.startswith(place) for path in before[planted["content"].encode()]), place
    assert any(path.startswith("kafka/shared.") for path in before[planted["state"].encode()])

    outcome = run_json(tenant.environment(), "scrub")

    flush(stack)
    after = holders(stack.home, [*(each[:11] for each in words), *vectors, *terms, kept.encode()])
    assert {path.split("/")[0] for path in after.pop(kept.encode())} == {"kafka", "postgres"}
    assert after == {}
    assert outcome["verified"]
    shown = memory.receipt(receipt.id)
    assert shown.stage in ("scrubbed", "complete")
    assert shown.count == 6
    assert not any(each in json.dumps(shown.model_dump(mode="json")) for each in planted.values())
    assert memory.get(bystander.id) == bystander
    assert [each.id for each in memory.recall(kept, subject="bystander")] == [bystander.id]
