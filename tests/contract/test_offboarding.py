from datetime import UTC, datetime, timedelta

from tests.contract.reads import refusal, served


def test_offboarding_revokes_access_deletes_the_personal_and_hands_over_the_shared(tenant, memory):
    person, assistant = tenant.client(role="person", subjects=["ana"]), tenant.client(subjects=["ana"])
    hers, team = tenant.client(), tenant.client(subjects=["ana", "ben"])
    officer, heir = tenant.client(role="officer"), tenant.client(role="maintainer")
    assistant.remember("Likes dark themes", subject="ana")
    team.remember("Likes light themes", subject="ben")
    shared = [hers.remember("Deploys are frozen"), memory.remember("The on-call lead is away", about=["ana"])]
    unrelated = memory.remember("The deputy is in", about=["ben"])
    terms = {"keys": [hers.token.credential], "new_owner": heir.token.credential, "case": "HR-7"}

    preview = officer.offboard("ana", dry_run=True, **terms)
    assert served(person, subject="ana") == {"Likes dark themes"}
    done = officer.offboard("ana", **terms)

    for outcome in (preview, done):
        assert set(outcome.access_revoked) == {each.token.credential for each in (person, assistant, hers)}
        assert (outcome.memory_resolved.count, outcome.reassigned) == (1, 2)
    assert {refusal(each.recall, "themes") for each in (person, assistant, hers)} == {"unauthenticated"}
    assert refusal(team.recall, "themes", subject="ana") == "forbidden"
    assert "Likes light themes" in served(team, subject="ben")
    assert served(memory, subject="ana") == {each.content for each in (*shared, unrelated)}
    assert [(each.id, each.owner) for each in heir.review().memories] == [(m.id, done.new_owner) for m in shared]
    outcomes = [(each.action, each.count) for each in tenant.audit() if each.case == "HR-7"]
    # The janitor adds its own entries as the receipt moves on.
    outcomes = [each for each in outcomes if each[0] != "receipt"]
    assert outcomes[-2:] == [("access_revoked", 3), ("memory_resolved", 2)]


def test_offboarding_to_an_owner_who_cannot_look_after_memories_changes_nothing(tenant, memory):
    person = tenant.client(role="person", subjects=["ana"])
    memory.remember("Likes dark themes", subject="ana")

    for heir in ("unknown", person.token.credential, tenant.client(role="auditor").token.credential):
        assert refusal(memory.offboard, "ana", new_owner=heir) == "unfit_owner"

    assert served(person, subject="ana") == {"Likes dark themes"}


def test_a_shared_memory_falls_due_for_review_until_it_is_renewed(tenant, memory):
    now, maintainer = datetime.now(UTC), tenant.client(role="maintainer")
    due = memory.remember("Deploys are frozen", recorded_at=now - timedelta(days=91))
    later = memory.remember("The lease ends soon")
    hold = memory.hold(later.id, case="suit", review_by=now)

    assert (maintainer.review().memories, maintainer.review().holds, memory.review().holds) == ([due], [], [hold])
    assert memory.review(due_by=now + timedelta(days=91)).memories == [due, later]
    assert (maintainer.renew(due.id).review_by - now).days == 90
    assert maintainer.review().memories == []
