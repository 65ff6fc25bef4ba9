"""A privacy officer's work, through the forms."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.support.visitor import signed_in
from tests.support.waiting import eventually
from unremember.client import Refused

HOSTILE = '</title></text></svg></textarea><script>alert(1)</script><iframe src="x">{{ 7*7 }}&amp;'
PAST = datetime(2020, 1, 1, tzinfo=UTC)


def test_an_officer_finds_previews_erases_and_follows_and_no_address_names_the_person(stack, tenant, memory, officer):
    said = memory.remember("Write to orla@example.com", subject="orla-77")
    derived = memory.remember("Contact her in writing", subject="orla-77", derived_from=[said.id], agent="planner")
    mention = memory.remember("Referred by orla@example.com", subject="ben")
    bystander = memory.remember("Likes the aisle seat", subject="ben")

    found = officer.find(" Orla@Example.com ")
    record = officer.send(found, "/people/record", int(found.text.index("orla-77") > found.text.index("ben")))
    preview = officer.send(record, "/people/erase", case="DSR-9", due="2099-01-31")

    assert "3 memories held" in record.text
    assert "aisle" not in record.text
    assert "Erase 3 memories" in preview.text
    assert preview.source.count("marker-end") == 1
    assert memory.get(said.id) is not None

    receipt = officer.confirm(preview)

    assert [memory.get(each.id) for each in (said, derived, mention)] == [None] * 3
    assert memory.get(bystander.id) is not None
    assert all(words in receipt.text for words in ("3 memories no longer served", "DSR-9", "31 Jan 2099"))
    assert "Exported by" not in receipt.text
    path = receipt.url.removeprefix(officer.url)
    assert eventually(lambda: "Removed · not yet" not in officer.get(path).text)
    assert json.loads(officer.get(f"{path}/signed").source)["signature"]
    assert path in officer.get("/requests").links
    assert not any("orla" in address.lower() for page in officer.seen for address in (page.url, *page.links))
    assert not any("orla-77" in log.read_text() for log in (stack.home / "logs").glob("gateway*"))
    assert any(said.id in entry.memory_ids for entry in tenant.audit() if entry.action == "review")


def test_a_double_click_erases_once(memory, officer):
    memory.remember("Prefers tea", subject="ana")
    preview = officer.send(officer.find("ana"), "/people/erase")

    with ThreadPoolExecutor(2) as clicks:
        first, second = clicks.map(officer.confirm, [preview, preview])

    assert first.url == second.url
    assert [receipt.count for receipt in memory.receipts()] == [1]


def test_a_name_with_a_line_break_is_not_taken_for_its_neighbour(memory, officer):
    theirs = memory.remember("Write to a@example.com", subject="a\nb")
    neighbours = memory.remember("Prefers tea", subject="a\r\nb")

    record = officer.send(officer.find("a@example.com"), "/people/record")
    officer.confirm(officer.send(record, "/people/erase"))

    assert (memory.get(theirs.id), memory.get(neighbours.id).id) == (None, neighbours.id)


def test_a_customer_number_is_not_taken_for_somebody_elses_phone(memory, officer):
    theirs = memory.remember("Prefers tea", subject="2125550187")
    strangers = memory.remember("Her phone is (212) 555-0187", subject="zoe")

    found = officer.find("2125550187")
    officer.confirm(officer.send(officer.send(found, "/people/record"), "/people/erase"))

    assert "zoe" in found.text
    assert (memory.get(theirs.id), memory.get(strangers.id).id) == (None, strangers.id)


def test_stored_text_stays_text_on_every_page(memory, officer):
    for value in (HOSTILE, {HOSTILE: HOSTILE * 9}):
        memory.remember(value, subject=HOSTILE, key=HOSTILE, valid_from=PAST)

    record = officer.find(HOSTILE)
    pages = [
        record,
        officer.send(record, "/people/erase"),
        officer.get("/review"),
        officer.send(record, "/people/copy"),
    ]
    pages.append(officer.send(record, "/people/record", identifiers=HOSTILE))

    for page in pages:
        assert HOSTILE in page.text
        assert not page.tags & {"script", "iframe"}


def test_a_mistake_is_named_and_what_was_typed_is_kept(memory, officer):
    record = officer.find("ana")

    page = officer.send(record, "/people/hold", case="=cmd()", review_by="2099-01-31")

    assert (page.status, "Check the case reference" in page.text, memory.holds()) == (422, True, [])
    assert 'value="2099-01-31"' in page.source
    assert "Check the due date" in officer.send(record, "/people/erase", due="31/01/2099").text
    assert "must be one email" in officer.send(record, "/people/record", identifiers="her email").text
    assert officer.find(" ").status == 422


def test_a_long_record_is_read_page_by_page(memory, officer):
    memory.remember_many([{"content": f"Order number {n}.", "subject": "ana"} for n in range(53)])

    first = officer.find("ana")
    second = officer.send(first, "/people/record", offset="50")

    assert [page.text.count("Order number") for page in (first, second)] == [50, 3]
    assert all(f"Order number {n}." in first.text + second.text for n in range(53))


def test_an_access_request_gives_a_file_and_is_listed_with_its_due_date(memory, officer):
    memory.remember("Prefers tea", subject="ana")
    record = officer.find("ana")

    copy = officer.send(record, "/people/copy", case="DSR-3", due="2099-01-31")
    data = officer.send(record, "/people/copy", format="json")

    assert "Prefers tea" in copy.text
    assert copy.headers["Content-Disposition"].startswith('attachment; filename="personal-data-2')
    assert json.loads(data.source)["memories"][0]["memory"]["content"] == "Prefers tea"
    assert eventually(lambda: "1 31 Jan 2099 In time" in officer.get("/requests").text)


def test_a_hold_keeps_what_is_erased_until_its_release_is_confirmed(memory, officer):
    memory.remember("Prefers tea", subject="ana")
    holds = officer.send(officer.get("/holds"), "/holds", by="subject", name="ana", case="LIT-1")
    assert "31 Jan 2099" in officer.send(holds, "/holds/review", review_by="2099-01-31").text

    preview = officer.send(officer.find("ana"), "/people/erase")
    assert "1 memory would be hidden and kept" in preview.text
    assert "Legal hold, case LIT-1" in officer.confirm(preview).text
    assert "Prefers tea" in officer.find("ana").text

    release = officer.send(holds, "/holds/release")
    assert ("Release and destroy 1 memory" in release.text, len(memory.holds())) == (True, 1)
    officer.confirm(release)
    record = eventually(lambda: "Prefers tea" not in (page := officer.find("ana")).text and page)
    assert "has been erased" in record.text
    assert "has been erased" not in officer.send(record, "/people/readmit").text
    assert memory.remember("Is back", subject="ana")


def test_a_restriction_hides_from_agents(memory, officer):
    fact = memory.remember("Prefers tea", subject="ana")

    assert "Restriction, since" in officer.send(officer.find("ana"), "/people/restrict").text

    assert memory.get(fact.id) is None


def test_offboarding_revokes_their_keys_and_forgets_their_memories(tenant, memory, officer):
    theirs = tenant.client(role="maintainer", label="Laptop 7")
    fact = memory.remember("Prefers tea", subject="ana")

    preview = officer.send(officer.find("ana"), "/people/offboard", keys=[theirs.token.credential])
    assert "Keys to revoke Laptop 7" in preview.text
    assert "Offboarding receipt" in officer.confirm(preview).text

    assert memory.get(fact.id) is None
    with pytest.raises(Refused, match="unauthenticated"):
        theirs.recall("tea")


def test_what_is_due_for_review_is_renewed_or_forgotten(memory, officer):
    memory.apply_policy(memory.policies()[0].text.replace("review_days: 90", "review_days: 10"))
    kept, dropped = (memory.remember(f"Aisle {n} is closed") for n in (1, 2))
    assert "Aisle" not in officer.get("/review").text

    queue = officer.get("/review?ahead=1")
    officer.send(queue, "/review/keep", 0)
    officer.confirm(officer.send(queue, "/review/forget", 1))

    assert memory.get(kept.id).review_by > kept.review_by
    assert memory.get(dropped.id) is None


def test_a_maintainer_settles_shared_conflicts_and_sees_nobodys_own(tenant, memory, officer):
    right, wrong = (memory.remember(f"Opens at {hour}", key="opening", valid_from=PAST) for hour in ("eight", "nine"))
    for city in ("Porto", "Braga"):
        memory.remember(f"Lives in {city}", subject="ana", key="city", valid_from=PAST)
    maintainer = signed_in(tenant.client(role="maintainer"))

    page = maintainer.get("/")

    assert all(words in officer.get("/review").text for words in ("Porto", "Braga", "eight", "nine"))
    assert ("nine" in page.text, "Porto" in page.text) == (True, False)
    assert "No conflicts" in maintainer.send(page, "/review/resolve").text
    assert (memory.get(right.id).status, memory.get(wrong.id)) == ("active", None)
