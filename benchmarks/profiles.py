"""Generates people whose histories differ in little, and questions that their memories do or do not answer."""

import random
from pathlib import Path
from typing import NamedTuple

#: How many facts a person has. Telling a topic's absence is hardest where there are few to compare with.
SIZES = (1, 2, 3, 5, 10, 25)


class Topic(NamedTuple):
    key: str
    values: list[str]  # Each as a whole fact.
    questions: tuple[str, str]  # In the fact's words, and in others.


class Profile(NamedTuple):
    subject: str
    facts: list[tuple[Topic, list[str]]]  # Each with its values in the order in which they were true.
    absent: list[Topic]


def topics() -> list[Topic]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split(" | ") for line in lines if not line.startswith("#")]
    return [
        Topic(key, [fact.format(value) for value in values.split("; ")], (plain, reworded))
        for key, fact, values, plain, reworded in rows
    ]


def profiles(pairs: int, seed: int = 0) -> list[Profile]:
    """The two people of a pair have the same topics and similar subjects, and often the same values."""
    dice, every = random.Random(seed), topics()
    people = []
    for number in range(pairs):
        shuffled, size = dice.sample(every, len(every)), SIZES[number % len(SIZES)]
        for subject in (f"user-{number}", f"user_{number}"):
            facts = [(topic, dice.sample(topic.values, dice.choice([1, 2, 3]))) for topic in shuffled[:size]]
            people.append(Profile(subject, facts, dice.sample(shuffled[size:], 5)))
    return people
