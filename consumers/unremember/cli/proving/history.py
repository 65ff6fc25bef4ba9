"""An invented past for the demo's shop, so that each page of the dashboard has something to show."""

import random
from datetime import UTC, datetime, timedelta
from typing import Any

from unremember.client import Memory, Record

_PEOPLE = ("dario", "elif", "farid", "greta", "hana", "ivo", "jonas", "keiko", "lena", "mateo", "nadia", "omar")
_NOTES = (
    ("support", "user_statement", "Rides a {bike}, mostly {when}"),
    ("support", "user_statement", "Asked how to look after the {part}"),
    ("support", "user_statement", "Can be reached at {name}@example.com"),
    ("workshop", "system_record", "Had the {part} replaced on the {bike}"),
    ("workshop", "tool_output", "The last inspection found wear on the {part}"),
    ("billing", "system_record", "Pays for the service plan by {payment}"),
    ("billing", "agent_inference", "Might want the yearly plan for the {bike}"),
)
_WORDS = {
    "bike": ("gravel bike", "folding bike", "city bike", "road bike", "cargo bike"),
    "when": ("to work", "at weekends", "with the children", "in the hills"),
    "part": ("chain", "brake pads", "rear wheel", "battery", "gear cable"),
    "payment": ("bank transfer", "direct debit", "card"),
}
_RULES = {
    "A puncture is mended while the customer waits": 200,
    "Loan bikes need a deposit": 140,
    "Winter tyres are ordered in autumn": 95,
    "Batteries are never sent by post": 80,
    "A service plan covers two inspections a year": 10,
}


def invent(admin: Memory) -> dict[str, str]:
    """Returns a token for each kind of user."""
    now, chance = datetime.now(UTC), random.Random(7)
    roles = {"officer": "privacy office", "auditor": "external audit", "maintainer": "shop manager"}
    tokens = {role: admin.create_key(role=role, label=label).token or "" for role, label in roles.items()}
    officer = Memory(admin.url, tokens["officer"])
    names = ("support", "workshop", "billing", "planner")
    agents = {name: Memory(admin.url, admin.create_key(agent=name, label=name).token) for name in names}
    admin.create_key(role="person", subjects=["omar"], label="staff portal")

    notes: list[Record] = []
    for agent, origin, template in _NOTES:
        items = [
            {
                "content": template.format(name=name, **{kind: chance.choice(all) for kind, all in _WORDS.items()}),
                "subject": name,
                "origin": origin,
                "recorded_at": now - timedelta(days=chance.uniform(0, 88)),
            }
            for name in _PEOPLE
        ]
        notes += _stored(agents[agent], items)
    rules = [{"content": rule, "recorded_at": now - timedelta(days=age)} for rule, age in _RULES.items()]
    _stored(Memory(admin.url, tokens["maintainer"]), rules)

    _derive(agents["planner"], notes)
    for name in _PEOPLE:
        chance.choice(list(agents.values())).recall("What does their bike need?", subject=name, limit=3)
    for name, said, guessed in (("elif", "Frame size is 52", "Frame size is 56"), ("ivo", "Is a member", "Has left")):
        agents["support"].remember(said, subject=name, key="profile", origin="user_statement")
        agents["workshop"].remember(guessed, subject=name, key="profile", origin="tool_output")
    _govern(officer, agents["billing"], now)
    return tokens | {"agent": agents["support"].token.text}


def _stored(agent: Memory, items: list[dict[str, Any]]) -> list[Record]:
    stored = []
    for outcome in agent.remember_many(items):
        if not isinstance(outcome, Record):
            raise outcome
        stored.append(outcome)
    return stored


def _derive(planner: Memory, notes: list[Record]) -> None:
    theirs = {name: [note.id for note in notes if note.subject == name] for name in _PEOPLE}
    profiles = _stored(
        planner,
        [{"content": "A regular, whose bike is due for care", "derived_from": ids[:5:2]} for ids in theirs.values()],
    )
    _stored(planner, [{"content": "Offer a spring inspection", "derived_from": [each.id]} for each in profiles])
    merged = [each.id for each in profiles[:3]]
    planner.remember("Several regulars will need the workshop in spring", derived_from=merged, shared=True)


def _govern(officer: Memory, billing: Memory, now: datetime) -> None:
    officer.hold(subject="greta", case="LIT-7", owner="legal", review_by=now + timedelta(days=5))
    officer.hold(subject="hana", agent="billing", case="TAX-2", owner="finance")
    officer.restrict("jonas", case="DSR-104", review_by=now + timedelta(days=14))
    officer.access("keiko", case="DSR-105", due=now + timedelta(days=21))
    officer.erase("greta", ["greta@example.com"], case="DSR-102", due=now + timedelta(days=9))
    officer.erase("lena", ["lena@example.com"], case="DSR-103", due=now + timedelta(days=27))
    billing.forget(subject="mateo")
    officer.offboard("omar", case="HR-31")
