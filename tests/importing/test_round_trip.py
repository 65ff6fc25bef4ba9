import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.tenants import Tenant
from unremember.client.importing import write_csv, write_json, write_json_lines
from unremember.model.operations import MARK_TURNS

NOW = datetime.now(UTC)
DAY = timedelta(days=1)
KEPT = {"content", "metadata", "key", "type", "subject", "about", "agent", "pipeline", "thread", "origin", "source"}
KEPT |= {"derivation", "purpose", "recorded_at", "valid_from", "expires_at", "status", "replaceable", "superseded_at"}


def exported(memory, write=write_json_lines):
    out = io.StringIO(newline="")
    write(memory.export(), out)
    return out.getvalue()


def contracts(memory):
    """By content, each memory's contract, with its sources named by their content."""
    found = {each.id: each for each in memory.export()}
    return {
        str(each.content): (each.model_dump(include=KEPT), [found[id].content for id in each.derived_from])
        for each in found.values()
    }


@pytest.fixture(scope="module")
def origin(stack):
    memory = Tenant(stack).admin
    said = {"subject": "ana", "key": "home", "origin": "user_statement"}
    porto = memory.remember("Lives in Porto", valid_from=NOW - 9 * DAY, **said)
    memory.remember("Ship to Porto", subject="ana", derived_from=[porto.id], agent="planner")
    braga = memory.remember("Lives in Braga", valid_from=NOW - 2 * DAY, ttl="3d", **said)
    ben = memory.remember('=1+1, "quoted"\r\n\'second line', subject=" @ben", about=["Zoë, Jr."], metadata={"n": 1.5})
    memory.remember("Two customers", shared=True, derived_from=[braga.id, ben.id], pipeline="digest", source="-7")
    memory.remember('{"looks": "like JSON"}', subject="NULL", thread="t1", type="episodic", purpose="billing")
    memory.state.put("plan", {"steps": [1, None]})
    return memory


@pytest.mark.parametrize("write", [write_json_lines, write_json, write_csv])
def test_an_export_arrives_in_another_tenant_with_deadlines_history_and_lineage(origin, memory, bring, write):
    report, rejects = bring(memory, exported(origin, write))

    assert (report.imported, rejects, report.kept_as_metadata, report.shortened) == (7, [], [], 0)
    assert contracts(memory) == contracts(origin)
    assert [each.content for each in memory.list(subject="ana", as_of=NOW - 5 * DAY)] == ["Lives in Porto"]
    assert memory.state.get("plan").content == {"steps": [1, None]}
    assert memory.forget(subject=" @ben").count == 2


def test_importing_an_export_where_it_came_from_adds_nothing(origin, bring):
    report, _ = bring(origin, exported(origin))

    assert (report.imported, report.already_there) == (0, 7)


def test_what_was_forgotten_since_the_export_stays_forgotten_even_without_a_tombstone(memory, bring):
    memory.state.put("plan", {"step": 1})
    text = exported(memory)
    memory.state.delete("plan")

    _, rejects = bring(memory, text)

    assert [each.reason for each in rejects] == ["gone"]
    assert memory.state.get("plan") is None


def test_an_old_value_does_not_come_back_when_its_successor_is_missing(tenant, bring):
    here, there = tenant.admin, Tenant(tenant.stack).admin
    old = here.remember("Lives in Porto", subject="ana", key="home")
    here.remember("Ship to Porto", subject="ana", derived_from=[old.id])
    here.forget(here.remember("Lives in Braga", subject="ana", key="home").id)

    report, _ = bring(there, exported(here))

    assert report.imported == 2
    assert list(there.list(subject="ana")) == []


def test_a_fact_arrives_although_the_turn_that_it_was_extracted_from_is_gone(tenant, bring):
    here, there = tenant.admin, Tenant(tenant.stack).admin
    turn = here.remember("I live in Porto", subject="ana", type="transcript", thread="t1")
    here.remember("Lives in Porto", subject="ana", derived_from=[turn.id], derivation="extracted")
    here.call(MARK_TURNS, {"ids": [turn.id], "stage": "extracted"})

    bring(there, exported(here))

    assert [(each.content, each.thread) for each in there.export()] == [("Lives in Porto", "t1")]


def test_a_renewed_memory_keeps_its_new_deadline(tenant, bring):
    here, there = tenant.admin, Tenant(tenant.stack).admin
    renewed = here.renew(here.remember("Prefers email", subject="ana", recorded_at=NOW - 80 * DAY).id)

    bring(there, exported(here))

    assert [each.expires_at for each in there.export()] == [renewed.expires_at]


def test_no_cell_of_a_csv_export_starts_a_formula(origin):
    cells = [cell for row in csv.reader(io.StringIO(exported(origin, write_csv), newline="")) for cell in row]

    assert {"' @ben", "'-7"} <= set(cells)
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
