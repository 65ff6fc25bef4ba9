"""The rules by which a receipt moves, and by which it speaks of each location."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from unremember.events.commands import Progress
from unremember.events.governance import Backup, Copy, Receipt
from unremember.model.clock import DAY, moment
from unremember.rules import stages
from unremember.rules.locations import DECLARED, Facts, locations

_EMPTY = dict.fromkeys(("case", "due", "strategy")) | dict.fromkeys(("derived", "others", "archived"), 0)
HIDDEN = Receipt(
    tenant="t", id="r", request="erase", seq=7, credential="c", initiator="c", count=3, requested_at=10, **_EMPTY
)
PURGED = replace(HIDDEN, purged_at=20)
REMOVED = replace(PURGED, stage="removed", removed_at=30)
SCRUBBED = replace(REMOVED, stage="scrubbed", scrubbed_at=40)
DOUBT = ["kafka: its files cannot be read from here"]


def progress(stage, as_of, **fields):
    return Progress(tenant="t", stage=stage, as_of=as_of, **fields)


def backup(started_at):
    return Backup(tenant="t", id="b", started_at=started_at, expires_at=started_at + DAY)


def copy(registered_at, confirmed):
    times = {"registered_at": registered_at, "deadline": 100, "confirmed_at": 0}
    return Copy(tenant="t", id="cache", credential="c", confirmed=confirmed, **times)


def shown(receipt, now=50, backups=(), **facts):
    return {each.name: each for each in locations(receipt, Facts(now, scrub_every=DAY, backups=backups, **facts))}


@given(st.lists(st.tuples(st.sampled_from(["removed", "scrubbed", "complete"]), st.integers(15, 25)), max_size=6))
def test_a_receipt_is_scrubbed_only_by_a_removal_and_then_a_scrub_that_both_began_after_its_purge(reports):
    receipt = PURGED
    for stage, as_of in reports:
        receipt = stages.advanced(receipt, progress(stage, as_of), now=100)
        assert stages.advanced(HIDDEN, progress(stage, as_of), now=100) == HIDDEN

    later = [stage for stage, as_of in reports if as_of >= PURGED.purged_at]
    scrubbed = "removed" in later and "scrubbed" in later[later.index("removed") :]
    assert receipt.stage == ("scrubbed" if scrubbed else "removed" if "removed" in later else "hidden")
    assert (shown(receipt)["kafka files"].state == "done") == scrubbed


def test_what_could_not_be_checked_is_declared_and_waits_for_the_providers_first_deadline():
    declared = stages.advanced(REMOVED, progress("scrubbed", 35, unverified=DOUBT, declared_until=900), now=40)
    again = stages.advanced(declared, progress("scrubbed", 45, unverified=DOUBT, declared_until=950), now=50)

    assert stages.completed(again, [], [], now=899, lifetime=5).stage == "removed"
    ended = stages.completed(again, [], [], now=900, lifetime=5)
    assert (ended.stage, ended.expires_at) == ("complete", 905)
    files = shown(ended)["kafka files"]
    assert (files.state, files.deadline) == ("declared", moment(900))
    assert DECLARED in files.note


def test_text_that_is_known_to_remain_is_never_called_scrubbed_however_long_it_waits():
    blocked = stages.advanced(REMOVED, progress("scrubbed", 35, unverified=["postgres: no"]), now=40)

    assert stages.completed(blocked, [], [], now=1000 * DAY, lifetime=5).stage == "removed"
    assert shown(blocked)["postgres files"].state == "unresolved"


def test_a_receipt_waits_for_the_last_backup_made_before_its_purge():
    older, newer = [backup(5), backup(20)], [backup(21)]

    assert stages.completed(SCRUBBED, older + newer, [], now=50, lifetime=5) == SCRUBBED
    assert stages.completed(SCRUBBED, newer, [], now=50, lifetime=5).stage == "complete"
    waiting = shown(SCRUBBED, backups=older + newer)["backups"]
    assert (waiting.state, waiting.count, waiting.deadline) == ("pending", 2, moment(20 + DAY))
    assert shown(SCRUBBED, backups=None)["backups"].state == "pending"


def test_a_receipt_waits_for_each_copy_that_was_registered_before_it_and_calls_a_late_one_overdue():
    owing = [copy(registered_at=5, confirmed=6)]

    assert stages.completed(SCRUBBED, [], owing, now=50, lifetime=5) == SCRUBBED
    assert stages.completed(SCRUBBED, [], [copy(5, 7), copy(11, 0)], now=50, lifetime=5).stage == "complete"
    assert [shown(SCRUBBED, now, copies=owing)["copy cache"].state for now in (110, 111)] == ["pending", "overdue"]


def test_a_receipt_that_is_set_back_claims_nothing_of_the_files():
    receipt = stages.set_back(stages.completed(SCRUBBED, [], [], now=50, lifetime=5))

    assert receipt == REMOVED
    assert shown(receipt)["postgres files"].state == "pending"
