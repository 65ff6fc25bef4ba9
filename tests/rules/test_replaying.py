"""What a restore makes of a backup's memory, from the audit entries that came after it."""

from tests.rules.states import state
from unremember.events.audit import Entry
from unremember.model.clock import DAY
from unremember.rules.policy_file import parse_policies
from unremember.rules.replaying import replay

DAYS = {1: 365, 2: 30, 3: 400}


def policies(version):
    return parse_policies(f"policies:\n  - {{id: all, retention_days: {DAYS[version]}}}\n")


def test_a_shorter_retention_stands_although_it_reached_the_memory_after_a_longer_one_was_applied():
    backed_up = state("a", expires_at=365 * DAY, policy_ids=["all"], policy_version=1)
    redated = Entry(tenant="t", action="redate", memory_id="a", policy_version=2, at=DAY)

    left = replay(backed_up, [redated], lambda _: 3, policies).left

    assert (left.expires_at, left.policy_version) == (30 * DAY, 2)
