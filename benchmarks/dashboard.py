"""How long the dashboard's pages take over a million audit entries of one year, and 20,000 memories.

The entries are projected straight into Postgres. They are not in Kafka, so the background check of the trail has
little to read here, and reports that the log lacks them.
"""

import random
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from benchmarks.figures import Figure, latencies, percentile
from benchmarks.seeding import new_tenant, seed
from tests.support.visitor import signed_in
from tests.support.waiting import eventually
from unremember.events.audit import Entry
from unremember.events.writes import Write
from unremember.local.stack import LocalStack
from unremember.model import clock
from unremember.model.oversight import TRAIL
from unremember.store.database import connect, value
from unremember.store.projection import Projection

_CATEGORIES = ([], [], ["PERSON"], ["PERSON", "LOCATION"], ["EMAIL_ADDRESS"], ["HEALTH"], ["PERSON", "PHONE_NUMBER"])
_ALL_TIME = "/history?from=2000-01-01"
_PAGES = (
    *("/", "/history", _ALL_TIME, f"{_ALL_TIME}&kind=purged", f"{_ALL_TIME}&agent=rare", f"{_ALL_TIME}&before=5000"),
    *(f"{_ALL_TIME}&agent=agent-3&policy=personal-data&category=HEALTH", f"{_ALL_TIME}&category=IBAN_CODE"),
    *("/expiry", "/policies", "/trail", "/requests", "/holds", "/review", "/people"),
)


def measure(stack: LocalStack, data: Path, scale: float) -> Iterator[Figure]:
    memory, entries = new_tenant(stack), int(1_000_000 * scale)
    # Until then a tick is due, which would write the tree back at its old size.
    eventually(lambda: (trail := memory.call(TRAIL, {})).signed == trail.entries)
    _project(stack, memory.token.tenant, entries)
    people = max(int(200 * scale), 2)
    facts = (Write(request_id=str(n), content=f"Fact {n}", subject=f"p{n % people}") for n in range(100 * people))
    seed(stack, memory, facts)
    receipt, visitor = memory.erase("p1"), signed_in(memory)
    record = visitor.find("p0")
    forms = {"/people": visitor.get("/people").hidden("/people") | {"identifier": "p0"}}
    forms["/people/erase"] = record.hidden("/people/erase")

    def load(page: tuple[str, dict[str, str] | None]) -> None:
        with visitor.open(*page) as response:
            assert response.status == 200, page[0]
            response.read()

    pages = [*((path, None) for path in (*_PAGES, f"/receipts/{receipt.id}")), *forms.items()]
    medians = [percentile(latencies(load, [page] * 5), 0.5) for page in pages]
    yield Figure(f"Slowest dashboard page, {entries:,} audit entries", max(medians), "ms")
    yield Figure(f"Median dashboard page, {entries:,} audit entries", percentile(medians, 0.5), "ms")


def _project(stack: LocalStack, tenant: str, count: int) -> None:
    with closing(connect(stack.settings())) as db, db.transaction():
        first = value(db, "SELECT size FROM trees WHERE tenant = %(tenant)s", {"tenant": tenant})
        projection, entries, size = Projection(db, lambda _: b""), _entries(tenant, first, count), first + count
        while batch := list(islice(entries, 10_000)):
            projection.apply(batch)
        # The gate numbers its own entries after these.
        grown = "UPDATE trees SET size = %s, signed_size = %s, hashes = %s WHERE tenant = %s"
        db.execute(grown, (size, size, ["00" * 32] * size.bit_count(), tenant))


def _entries(tenant: str, first: int, count: int) -> Iterator[Entry]:
    chance, start = random.Random(0), clock.now() - 365 * clock.DAY
    for number in range(count):
        action = chance.choice(("recall", "recall", "recall", "context", "remember", "purge"))
        entry = Entry(tenant=tenant, seq=first + number, at=start + 365 * clock.DAY * number // count, action=action)
        entry.agent = "rare" if number % 20_000 == 7 else f"agent-{chance.randrange(12)}"
        if action in ("remember", "purge"):
            entry.pii_categories = chance.choice(_CATEGORIES)
            entry.policy_ids = ["personal-data", "shared-memory"] if entry.pii_categories else ["shared-memory"]
        yield entry
