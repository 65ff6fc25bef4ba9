"""Random histories through the real stack, compared with a small model."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest

from tests.rules.states import ORIGINS
from tests.support.model import Value, current
from tests.support.tenants import Tenant
from unremember.client import Refused

PEOPLE, PURPOSES = ("ana", "ana2"), ("support", "sales")


def seeds(quick, long):
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(quick, long))]


@pytest.mark.parametrize("seed", seeds(2, 20))
def test_every_arrival_order_gives_the_facts_of_the_model(memory, seed):
    dice, now = random.Random(seed), datetime.now(UTC)
    values = [Value(f"v{at}", dice.choice("abc"), ORIGINS[at % 5], dice.randrange(-4, 3)) for at in range(10)]
    values = [each._replace(end=dice.choice([None, None, each.start + 2])) for each in values]

    def day(number):
        return None if number is None else now + timedelta(days=number)

    for subject in ("one", "two", "three"):
        memory.remember_many(
            {"content": each.text, "subject": subject, "key": "k", "source": each.id, "origin": each.origin}
            | {"valid_from": day(each.start), "valid_to": day(each.end)}
            for each in dice.sample(values, len(values))
        )

        for at in range(-5, 5):
            found = memory.list(subject=subject, as_of=day(at) if at else None)
            assert {each.source: each.status for each in found} == current(values, at)


@dataclass
class Item:
    subject: str | None
    purpose: str
    key: str | None = None
    valid: bool = True
    sources: list = field(default_factory=list)
    gone: bool = False
    superseded: bool = False
    stale: bool = False


class World:
    """Does each thing to the product and to the model. All writes have one origin, so the newest value wins."""

    def __init__(self, memory, dice):
        self.memory, self.dice, self.items, self.restrictions, self.count = memory, dice, {}, {}, 0

    def text(self):
        self.count += 1
        return f"Note number {self.count}"

    def pick(self):
        ids = [id for id, item in self.items.items() if not item.gone and item.subject not in self.restrictions]
        return self.dice.choice(ids) if ids else None

    def below(self, id):
        children = [child for child, item in self.items.items() if id in item.sources]
        return [self.items[id], *(each for child in children for each in self.below(child))]

    def outdate(self, id):
        for item in self.below(id)[1:]:
            item.stale = True

    def write(self):
        dice = self.dice
        item = Item(dice.choice([*PEOPLE, None]), dice.choice(PURPOSES), dice.choice([None, "k"]))
        fields = {"purpose": item.purpose, "key": item.key} | ({"subject": item.subject} if item.subject else {})
        if item.key is None and dice.random() < 0.3:
            item.valid = False
            fields |= dice.choice([{"valid_from": "2999-01-01"}, {"valid_to": "2001-01-01"}])
        if item.subject in self.restrictions:
            with pytest.raises(Refused, match="restricted"):
                self.memory.remember(self.text(), **fields)
            return
        for id, old in self.items.items():
            if item.key and (old.subject, old.key, old.gone) == (item.subject, item.key, False):
                old.superseded = True
                self.outdate(id)
        self.items[self.memory.remember(self.text(), **fields).id] = item

    def derive(self):
        if id := self.pick():
            source = self.items[id]
            item = Item(source.subject, source.purpose, sources=[id], stale=source.stale or source.superseded)
            self.items[self.memory.remember(self.text(), derived_from=[id]).id] = item

    def correct(self):
        if (id := self.pick()) and not self.items[id].sources:
            self.memory.correct(id, self.text())
            self.outdate(id)

    def forget(self):
        if id := self.pick():
            self.memory.forget(id)
            self.drop(id)

    def expire(self):
        if id := self.pick():
            with pytest.raises(Refused, match="gone"):
                self.memory.renew(id, ttl=timedelta(microseconds=1))
            self.drop(id)

    def drop(self, id):
        for item in self.below(id):
            item.gone = True

    def restrict_or_release(self):
        if self.restrictions:
            self.memory.release(self.restrictions.popitem()[1])
        else:
            person = self.dice.choice(PEOPLE)
            self.restrictions[person] = self.memory.restrict(person).id

    def usable(self, subjects, purpose):
        return {
            id
            for id, item in self.items.items()
            if item.valid and not (item.gone or item.superseded or item.stale or item.subject in self.restrictions)
            if item.subject in subjects and item.purpose == purpose
        }


@pytest.mark.parametrize("seed", seeds(2, 30))
def test_no_read_ever_returns_what_the_gates_exclude_nor_misses_what_they_allow(stack, tenant, memory, seed):
    dice = random.Random(seed)
    world = World(memory, dice)
    foreign = Tenant(stack).admin.remember("Note number 0", subject="ana", purpose="support").id
    readers = {(who, why): tenant.client(subjects=[who], purposes=[why]) for who in PEOPLE for why in PURPOSES}
    actions = (
        [world.write] * 6 + [world.derive] * 3 + [world.correct, world.forget, world.expire, world.restrict_or_release]
    )

    for _ in range(45):
        dice.choice(actions)()
        (who, why), reader = dice.choice(list(readers.items()))
        usable, ids = world.usable((who, None), why), [foreign, *world.items]

        assert {each.id for each in reader.recall("note", subject=who, limit=100)} == usable
        assert set(reader.context("note number", subject=who, max_tokens=9000).ids) == usable
        assert set(reader.recheck(ids)) == usable
        assert {each.id for each in reader.list(subject=who)} == world.usable((who,), why)
        assert (reader.get(id := dice.choice(ids)) is not None) == (id in usable)
