"""The Go example, with Go's own Avro and Kafka libraries, works by docs/wire.md. It needs the Go toolchain."""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.waiting import eventually
from unremember.events import avro
from unremember.log import tenant_users

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]


def test_go_writes_a_memory_and_reads_shared_state(stack, tenant, memory):
    login = tenant_users.create(stack.settings(), tenant.name)
    kafka = {"UNREMEMBER_KAFKA": stack.settings().kafka, "UNREMEMBER_KAFKA_OPTIONS": json.dumps(login)}
    for key, text in (("plan", "old"), ("plan", "ship on Friday"), ("deleted", "x")):
        memory.state.put(key, text)
    memory.state.delete("deleted")
    memory.state.put("lapsed", "x", valid_to=datetime.now(UTC) + timedelta(seconds=2))
    eventually(lambda: memory.state.get("lapsed") is None)

    printed = subprocess.check_output(
        ["go", "run", ".", avro.FOLDER, "zoë", "Prefers café au lait"],
        cwd=Path(__file__).parents[2] / "examples/go",
        env=os.environ | tenant.environment(tenant.client()) | kafka,
        text=True,
    )

    outcome, state = map(json.loads, printed.splitlines())
    assert outcome.get("state") == "accepted"
    stored = memory.get(outcome["id"])
    assert (stored.subject, stored.content) == ("zoë", "Prefers café au lait")
    assert state == {"plan": "ship on Friday"}
