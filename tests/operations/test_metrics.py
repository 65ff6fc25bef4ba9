"""The metrics say what is so, and the Grafana dashboard and the alerts use only metrics that exist."""

import json
import re
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.operations.tools import program
from tests.support.gateways import HTTP, free_port, metric, running, status_of
from tests.support.waiting import eventually
from unremember.gateway.gauges import GAUGES, PREFIX
from unremember.model import clock
from unremember.store import vitals
from unremember.store.database import connect

MONITORING = Path(__file__).parents[2] / "deploy/monitoring"
ALERTS = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((MONITORING / "grafana.json").read_text())["panels"]
QUERIES = [*(rule["expr"] for rule in ALERTS), *(target["expr"] for panel in PANELS for target in panel["targets"])]


def readings(tenant, later=timedelta(0)):
    """Over one tenant's rows, since other tests leave work behind. Temporary views come first in the search path."""
    settings = tenant.stack.settings()
    with connect(settings) as db:
        for table in ("memories", "revoked", "holds", "receipts"):
            db.execute(f"CREATE TEMP VIEW {table} AS SELECT * FROM unremember.{table} WHERE tenant = '{tenant.name}'")
        found = vitals.read(db, settings.partitions, clock.now() + clock.micros(later))
    assert found.keys() <= GAUGES.keys()
    return {name: values.get("", values) for name, values in found.items()}


def test_the_dashboard_and_the_alerts_use_only_metrics_and_labels_that_exist(memory):
    series = {}
    for family in text_string_to_metric_families(HTTP.request("GET", f"{memory.url}/metrics").data.decode()):
        if not family.samples:  # Such as the age of a backup, before there is one.
            series[family.name] = {(GAUGES[family.name.removeprefix(PREFIX)][0], None)}
        for sample in family.samples:
            series.setdefault(sample.name, set()).update(sample.labels.items())

    for query in QUERIES:
        ((name, selector),) = re.findall(r"(unremember_\w+)(?:\{(.*?)\})?", query)
        assert name in series, query
        grouped = {label for labels in re.findall(r"by \((.*?)\)", query) for label in labels.split(", ")}
        assert grouped <= {label for label, _ in series[name]}, query
        for label, values in re.findall(r'(\w+)=~?"(.*?)"', selector):
            assert {(label, value) for value in values.split("|")} <= series[name], query


def test_calls_are_timed_and_refusals_are_counted_by_reason(memory):
    def counts():
        refused = metric(memory.url, "unremember_refusals_total", reason="unknown_source")
        return refused, metric(memory.url, "unremember_request_seconds_count", operation="remember_many")

    refused, calls = counts()

    memory.remember_many([{"content": f"Note {n}", "derived_from": ["unknown"]} for n in range(2)])

    assert counts() == (refused + 2, calls + 1)


def test_an_expired_memory_is_overdue_unless_a_hold_keeps_it(tenant, memory):
    memory.hold(subject="ben", case="c1")
    memory.remember("Kept by the hold", subject="ben", ttl="1h")
    memory.remember("Prefers email", subject="ana", ttl="1h")
    memory.remember("Said in passing", subject="ana", type="transcript", ttl="3h")

    now, later = readings(tenant), readings(tenant, timedelta(hours=5))

    assert (now["overdue_memories"], later["overdue_memories"]) == (0, 2)
    assert round(later["oldest_overdue_seconds"] / 3600) == 4
    assert round(later["oldest_overdue_transcript_seconds"] / 3600) == 2
    assert (now["holds_past_review"], readings(tenant, timedelta(days=4000))["holds_past_review"]) == (0, 1)


def test_a_held_deletion_is_unresolved_but_not_late_and_is_timed_once_it_moves(tenant, memory):
    hold = memory.hold(subject="ana", case="c1")
    receipt = memory.forget(memory.remember("Prefers email", subject="ana").id)

    held = readings(tenant, timedelta(hours=1))
    assert (held["held_purges"], held["pending_purges"]) == (1, 0)
    assert (held["unresolved_deletions"]["hidden"], held["deletion_wait_seconds"]["hidden"]) == (1, 0)
    assert eventually(lambda: metric(memory.url, "unremember_held_purges"))
    memory.release(hold.id)
    eventually(lambda: memory.receipt(receipt.id).stage != "hidden")

    moved = readings(tenant)
    assert (moved["held_purges"], moved["unresolved_deletions"]["hidden"]) == (0, 0)
    assert moved["stage_longest_seconds"]["removed"] > 0
    assert eventually(lambda: metric(memory.url, "unremember_stage_median_seconds", stage="removed"))


@pytest.mark.long
def test_prometheus_scrapes_the_gateway_and_evaluates_every_rule_and_panel(memory, tmp_path):
    target = {"job_name": "unremember", "static_configs": [{"targets": [memory.url.removeprefix("http://")]}]}
    often = {"scrape_interval": "2s", "evaluation_interval": "2s"}
    settings = {"global": often, "rule_files": [str(MONITORING / "alerts.yaml")], "scrape_configs": [target]}
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(settings))
    address = f"127.0.0.1:{free_port()}"

    def ask(path, **fields):
        answer = HTTP.request("GET", f"http://{address}/api/v1/{path}", fields=fields).json()
        assert answer["status"] == "success", answer
        return answer["data"]

    with running([program("prometheus"), f"--web.listen-address={address}"], {}, tmp_path / "log", cwd=tmp_path):
        eventually(lambda: status_of(f"http://{address}/-/ready") == 200)
        eventually(lambda: ask("query", query="unremember_service_up")["result"], 60)
        eventually(lambda: [rule["health"] for rule in ask("rules")["groups"][0]["rules"]] == ["ok"] * len(ALERTS))
        for query in QUERIES:
            ask("query", query=query.replace("$__rate_interval", "1m"))
