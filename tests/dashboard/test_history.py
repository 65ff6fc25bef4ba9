"""The sums and the search that stand in for indexes give what reading every entry would."""

import random
from collections import Counter
from contextlib import closing

import pytest

from unremember.events.audit import Entry
from unremember.model.clock import DAY, moment
from unremember.model.oversight import HistoryFilter
from unremember.store import history
from unremember.store.database import connect
from unremember.store.projection import Projection

FILTERS = [
    {},
    {"agent": "rare"},
    {"agent": "a", "policy": "q", "category": "HEALTH"},
    {"actions": ["purge"], "refused": False},
    {"refused": True, "since": "1970-01-03", "until": "1970-01-04"},
    {"since": "1970-01-02", "until": "1970-01-02"},
    {"category": "NONE"},
]


@pytest.fixture(scope="module")
def projected(stack):
    """Entries over five blocks and days, in batches that overlap, as a catching up projects them. None is kept."""
    chance = random.Random(8)
    entries = [
        Entry(
            tenant="history",
            seq=seq,
            at=seq * DAY // 900,
            action=chance.choice(["recall", "remember", "purge"]),
            reason=chance.choice([None, None, "secret"]),
            agent="rare" if seq in (0, 1023, 1024, 4499) else chance.choice([None, "a", "b"]),
            policy_ids=chance.sample(["p", "q"], chance.randrange(3)),
            pii_categories=chance.sample(["HEALTH", "PERSON"], chance.randrange(3)),
        )
        for seq in range(4500)
    ]
    with closing(connect(stack.settings())) as db, db.transaction(force_rollback=True):
        projection = Projection(db, lambda _: b"")
        for start in range(0, len(entries), 700):
            projection.apply(entries[start : start + 1000])
        yield db, entries


def matching(entries, wanted):
    return [
        each
        for each in entries
        if (wanted.since or moment(each.at).date())
        <= moment(each.at).date()
        <= (wanted.until or moment(each.at).date())
        and each.action in (wanted.actions or [each.action])
        and wanted.refused in (None, each.reason is not None)
        and wanted.agent in (None, each.agent)
        and wanted.policy in (None, *each.policy_ids)
        and wanted.category in (None, *each.pii_categories)
    ]


@pytest.mark.parametrize("oldest_first", [True, False])
@pytest.mark.parametrize("fields", FILTERS)
def test_paging_gives_each_matching_entry_once_and_in_order(projected, fields, oldest_first):
    (db, entries), wanted = projected, HistoryFilter(**fields)
    expected, found = matching(entries, wanted), []
    size = len(expected) // 7 + 1

    while page := history.page(
        db, "history", wanted, found[-1].seq if found else None, size, oldest_first=oldest_first
    ):
        found += page

    assert found == (expected if oldest_first else expected[::-1])


@pytest.mark.parametrize("fields", FILTERS)
def test_an_entry_counts_once_however_often_it_is_projected(projected, fields):
    (db, entries), wanted = projected, HistoryFilter(**fields)
    expected = matching(entries, wanted)

    sums = history.sums(db, "history", wanted)

    by_day = Counter((moment(each.at).date(), each.action, each.reason is not None) for each in expected)
    assert {(each.day, each.action, each.refused): each.entries for each in sums.days} == by_day
    assert sums.agents == Counter(each.agent for each in expected if each.agent)
    assert sums.policies == Counter(id for each in expected for id in each.policy_ids)
    assert sums.categories == Counter(name for each in expected for name in each.pii_categories)
