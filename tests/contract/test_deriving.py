"""What a derived memory inherits, and when it goes stale."""

from datetime import UTC, datetime, timedelta

from tests.contract.reads import refusal, served


def test_a_derived_memory_takes_the_lowest_trust_the_earliest_deadline_the_purpose_and_the_people(memory):
    said = memory.remember("Goes with Ben", subject="ana", about=["ben"], origin="user_statement", purpose="travel")
    quote = memory.remember("Flights cost 200", origin="tool_output", purpose="travel", ttl="1h")

    plan = memory.remember("Book two flights", derived_from=[said.id, quote.id], origin="user_statement", ttl="9d")

    assert (plan.origin, plan.purpose, plan.subject, plan.about) == ("tool_output", "travel", "ana", ["ben"])
    assert (plan.expires_at, plan.limited_by) == (quote.expires_at, f"source:{quote.id}")
    assert memory.renew(plan.id).expires_at == quote.expires_at
    sooner = memory.renew(said.id, ttl="10min")
    story = memory.explain(plan.id)
    assert story.memory.expires_at == sooner.expires_at
    assert said.id in story.rules[0]
    assert {each.memory.content for each in story.sources} == {said.content, quote.content}


def test_only_several_peoples_memories_merge_into_a_shared_one_and_only_when_asked(memory):
    ana, ben = (memory.remember("Finds checkout slow", subject=name).id for name in ("ana", "ben"))

    assert refusal(memory.remember, "Checkout is slow", derived_from=[ana], shared=True) == "mixed_subjects"
    assert refusal(memory.remember, "Checkout is slow", derived_from=[ana, ben]) == "mixed_subjects"
    merged = memory.remember("Checkout is slow", derived_from=[ana, ben], shared=True)

    assert (merged.subject, merged.about, merged.derivation) == (None, ["ana", "ben"], "merged")
    assert [each.memory for each in memory.explain(merged.id).sources] == [None, None]


def test_one_name_in_two_unicode_forms_is_one_person(memory):
    sources = [memory.remember(f"Note {at}", subject=name).id for at, name in enumerate(("Zo\u00eb", "Zoe\u0308"))]

    assert memory.remember("Both notes", subject="Zo\u00eb", derived_from=sources).about == []


def test_a_new_purpose_for_a_merge_takes_a_maintainer_and_is_audited(tenant):
    agent, maintainer = tenant.client(), tenant.client(role="maintainer")
    sources = [agent.remember(f"Notes for {purpose}", purpose=purpose).id for purpose in ("support", "sales")]

    assert refusal(agent.remember, "All notes", derived_from=sources, purpose="research") == "mixed_purposes"
    assert refusal(agent.remember, "Reworded", derived_from=sources[:1], purpose="sales") == "mixed_purposes"
    assert refusal(maintainer.remember, "All notes", derived_from=sources) == "mixed_purposes"
    assert refusal(tenant.client(purposes=["sales"]).remember, "Peek", derived_from=sources[:1]) == "unknown_source"
    merged = maintainer.remember("All notes", derived_from=sources, purpose="research")

    (entry,) = (each for each in tenant.audit() if each.detail == "repurposed")
    assert (entry.memory_id, entry.purpose, entry.initiator) == (merged.id, "research", maintainer.token.credential)


def test_a_correction_makes_all_descendants_stale_and_lists_them(memory):
    fact = memory.remember("Prefers email", subject="ana")
    child = memory.remember("Write to her", derived_from=[fact.id])
    grandchild = memory.remember("No calls", derived_from=[child.id])

    memory.correct(fact.id, "Prefers phone")

    assert served(memory, subject="ana") == {"Prefers phone"}
    assert [each.id for each in memory.list(subject="ana", status="stale")] == [child.id, grandchild.id]
    assert memory.remember("Write to her", derived_from=[fact.id]).status == "active"


def test_a_value_that_takes_effect_next_month_waits_and_can_be_withdrawn(memory):
    move = datetime.now(UTC) + timedelta(days=30)
    today = memory.remember("Lives in Porto", subject="ana", key="city")
    memory.remember("Ship to Porto", derived_from=[today.id])

    coming = memory.remember("Lives in Lisbon", subject="ana", key="city", valid_from=move)

    assert served(memory, subject="ana") == {"Lives in Porto", "Ship to Porto"}
    assert served(memory, subject="ana", as_of=move) == {"Lives in Lisbon"}
    assert memory.get(coming.id) is None
    assert f"takes effect, on {move:%Y-%m-%d}" in memory.explain(coming.id).rules[-1]
    memory.forget(coming.id)
    assert served(memory, subject="ana", as_of=move) == {"Lives in Porto", "Ship to Porto"}


def test_an_update_that_is_derived_from_the_value_before_it_becomes_the_current_one(memory):
    value = memory.remember("Has one cat", subject="ana", key="pets")
    memory.remember("Buy food for one", derived_from=[value.id])

    for text in ("Has two cats", "Has three cats"):
        value = memory.remember(text, key="pets", derived_from=[value.id])

    assert served(memory, subject="ana") == {"Has three cats"}


def test_a_value_that_builds_on_the_one_that_it_replaces_stays_usable_and_within_reach_of_its_sources(memory):
    source = memory.remember("The launch is in May")
    first = memory.state.put("plan", {"steps": 1}, derived_from=[source.id])

    second = memory.state.put("plan", {"steps": 2}, derived_from=[first.id])

    assert (memory.state.get("plan"), second.derived_from, second.expires_at) == (second, [source.id], first.expires_at)
    memory.forget(source.id)
    assert memory.state.get("plan") is None


def test_what_is_drawn_from_a_turn_outlives_it_but_not_a_forget_of_its_thread(memory):
    turn = memory.remember("I am vegetarian, by the way", subject="ana", type="transcript", thread="t1")

    fact = memory.remember("Is vegetarian", derived_from=[turn.id])
    copy = memory.remember("I am vegetarian", derived_from=[turn.id], derivation="copied")

    assert (fact.derivation, fact.thread, fact.limited_by) == ("extracted", "t1", "policy:personal-data")
    assert copy.expires_at == turn.expires_at
    memory.forget(thread="t1")
    assert served(memory, subject="ana") == set()
