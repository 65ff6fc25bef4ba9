"""What the values of one key should come to, worked out by brute force and with none of the product's code."""

from typing import NamedTuple

from tests.rules.states import TRUST


class Value(NamedTuple):
    id: str
    text: str
    origin: str
    start: int
    end: int | None = None


def current(values, at):
    """By id, the status of each value that holds at a time."""

    def displaces(new, old):
        if new.start > at or TRUST[new.origin] < TRUST[old.origin]:
            return False
        return new.start > old.start or (new.start == old.start and TRUST[new.origin] > TRUST[old.origin])

    valid = [each for each in values if each.start <= at and (each.end is None or at < each.end)]
    standing = [each for each in valid if not any(displaces(other, each) for other in values)]
    return {
        each.id: "conflicted"
        if any(other.text != each.text and TRUST[other.origin] >= TRUST[each.origin] for other in standing)
        else "active"
        for each in standing
    }
