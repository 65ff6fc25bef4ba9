"""What a change of policies does to a running tenant."""

from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.seeding import seed
from tests.contract.reads import refusal, served
from tests.erasure.support import ask
from tests.support.gateways import post
from tests.support.stack import without
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from unremember.client import Refused
from unremember.engine import purging
from unremember.events import topics
from unremember.events.facts import Removed
from unremember.events.writes import Write
from unremember.model import clock


def keeping(days, more=""):
    return f"policies:\n  - {{id: bots, applies_to_agents: [bot], retention_days: {days}, {more}}}\n"


def aged(memory, text, days, **fields):
    return memory.remember(text, agent="bot", recorded_at=datetime.now(UTC) - timedelta(days=days), **fields)


def lifetime(memory, record):
    return (memory.get(record.id).expires_at - record.recorded_at).days


def test_a_shorter_retention_reaches_existing_memories_and_their_descendants_once_confirmed(tenant, memory):
    old, nearly, young = (aged(memory, f"Aged {days}", days) for days in (40, 28, 1))
    heirs = [memory.remember(f"From {each.content}", derived_from=[each.id]) for each in (old, young)]
    bystander = memory.remember("Another agent's", recorded_at=old.recorded_at)

    preview = memory.apply_policy(keeping(30), dry_run=True)
    with pytest.raises(Refused, match="2 memories at once, and 1 more") as waiting:
        memory.apply_policy(keeping(30))
    assert (waiting.value.reason, len(served(memory)), len(memory.policies())) == ("needs_confirmation", 6, 1)
    change = memory.apply_policy(keeping(30), confirm=True)

    assert (preview.expire_now, preview.expire_soon) == (change.expire_now, change.expire_soon) == (2, 1)
    assert served(memory) == {nearly.content, young.content, heirs[1].content, bystander.content}
    assert memory.get(heirs[1].id).expires_at == memory.get(young.id).expires_at
    assert (lifetime(memory, young), lifetime(memory, bystander)) == (30, 365)
    (entry,) = (each for each in tenant.audit() if (each.action, each.policy_version) == ("policy", 2))
    assert (entry.initiator, entry.policy_ids, entry.count) == (memory.token.credential, ["bots"], 2)


def test_a_shorter_retention_tells_small_groups_from_large_ones(memory):
    then = datetime.now(UTC) - timedelta(days=40)
    agents = ["bot", *["other"] * 9]
    memory.remember_many(
        {"content": f"Note {at}", "agent": each, "recorded_at": then} for at, each in enumerate(agents)
    )

    assert memory.apply_policy(keeping(30), confirm=True).expire_now == 1

    assert {each.agent for each in memory.list()} == {"other"}


def test_in_a_large_tenant_what_ends_within_a_week_is_redated_at_once_and_the_rest_follows(stack, tenant, memory):
    then, size = clock.now() - 2 * clock.DAY, 2 * purging.CHUNK + 1
    source = aged(memory, "On the first page", 2)
    seed(stack, memory, (Write(request_id=str(n), content=str(n), agent="bot", recorded_at=then) for n in range(size)))
    old, nearly, young, renewed = (aged(memory, f"Aged {days}", days) for days in (40, 28, 1, 3))
    heir = memory.remember("From the young one", derived_from=[young.id])
    late_heir = memory.remember("On the last page", agent="bot", derived_from=[source.id])

    with without(stack, "janitor"):
        change = memory.apply_policy(keeping(30), confirm=True)

        assert (change.expire_now, change.expire_soon, change.redated) == (1, 1, size + 5)
        assert (memory.get(old.id), lifetime(memory, nearly), lifetime(memory, young)) == (None, 30, 365)
        memory.apply_policy(keeping(400))
        imported, renewed = aged(memory, "Written under the longer one", 5), memory.renew(renewed.id)

        a_week_passes = "UPDATE policies SET applied_at = applied_at - %(week)s WHERE tenant = %(tenant)s RETURNING 1"
        ask(stack, a_week_passes, tenant=tenant.name, week=7 * clock.DAY)
        assert post(memory.url, memory, "get", {"id": young.id}).status == 503

    unfinished = "SELECT count(*) FROM policies WHERE tenant = %(tenant)s AND redate_from < redate_below"
    eventually(lambda: ask(stack, unfinished, tenant=tenant.name) == 0)
    shortened = "SELECT count(*) FROM memories WHERE tenant = %(tenant)s AND expires_at - clock_start = %(days)s"
    assert ask(stack, shortened, tenant=tenant.name, days=30 * clock.DAY) == size + 3
    assert memory.get(late_heir.id).policy_ids == ["bots"]
    assert memory.get(heir.id).expires_at == memory.get(young.id).expires_at
    assert [memory.get(each.id) for each in (imported, renewed)] == [imported, renewed]


def test_a_longer_retention_reaches_only_memories_that_had_no_policy(memory):
    matched = memory.remember("Under the starter policy", agent="bot")
    memory.apply_policy("policies: []")
    unmatched, limited = (memory.remember(f"Limited to {ttl}", agent="bot", ttl=ttl) for ttl in (None, "40d"))
    assert (lifetime(memory, unmatched), unmatched.purge_strategy, unmatched.policy_ids) == (30, "soft_delete", [])

    memory.apply_policy(keeping(1000))

    assert [lifetime(memory, each) for each in (matched, unmatched, limited)] == [365, 1000, 40]
    assert memory.get(unmatched.id).policy_ids == ["bots"]


def test_applying_the_same_file_again_makes_no_new_version(memory):
    assert [memory.apply_policy(keeping(100)).version for _ in range(2)] == [2, 2]


def test_a_new_legal_minimum_keeps_existing_memories_hidden_even_when_the_same_change_expires_them(memory):
    old, young = (aged(memory, f"Invoice {days}", days, subject="ana") for days in (40, 1))

    memory.apply_policy(keeping(30, "keep_at_least: 7 years"), confirm=True)
    memory.apply_policy(keeping(30))
    receipt = memory.erase("ana")

    assert served(memory, subject="ana") == set()
    assert [(each.why, each.count) for each in receipt.held] == [("keep_at_least", 2)]
    assert {each.memory.id for each in memory.access("ana").memories} == {old.id, young.id}


def test_direct_readers_of_shared_state_hear_of_a_shorter_retention(tenant, memory):
    old, young = (aged(memory, "A plan", days, type="shared_state", key=f"k{days}") for days in (40, 1))

    memory.apply_policy(keeping(30), confirm=True)

    latest = {each.id: each for each in tenant.facts(topics.shared(tenant.name))}
    assert isinstance(latest[old.id], Removed)
    assert dict(latest[young.id].headers())["expires-at"].decode() == memory.get(young.id).expires_at.isoformat()


def test_the_watched_file_is_applied_without_a_restart_unless_it_is_wrong_or_would_destroy(stack, tenant, memory):
    file, log = stack.home / "retention_policies.yaml", stack.home / "logs" / "janitor.log"
    before, agent, own = file.read_text(), f"bot-{tenant.name}", Tenant(stack).admin
    own.apply_policy(keeping(100))
    fact = memory.remember("Deploys are frozen", agent=agent)

    def save(setting):
        # It names an agent of this test alone, so that no other tenant's memories are touched.
        policy = f"\npolicies:\n  - {{id: watched, applies_to_agents: [{agent}], {setting}}}\n"
        file.write_text(before.replace("\npolicies:\n", policy, 1))

    try:
        save("retention_days: 20")
        eventually(lambda: lifetime(memory, fact) == 20)
        save(f"{tenant.name}: 10")
        eventually(lambda: tenant.name in log.read_text())
        save("retention_seconds: 1")
        eventually(lambda: "needs_confirmation" in [each.reason for each in tenant.audit()])

        assert [(each.version, each.initiator) for each in memory.policies()[:1]] == [(2, "policy file")]
        assert lifetime(memory, fact) == 20
        assert own.policies()[0].text == keeping(100)
        assert "id: watched" in Tenant(stack).admin.policies()[0].text
    finally:
        file.write_text(before)
        eventually(lambda: tenant.operator.policies()[0].text == memory.policies()[0].text == before)


def test_only_an_admin_applies_policies(tenant):
    assert refusal(tenant.client(role="officer").apply_policy, keeping(1), confirm=True) == "forbidden"
