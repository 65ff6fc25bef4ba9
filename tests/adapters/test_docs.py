"""The examples in the manual, and the multi-agent one, do what they say."""

import json
import re
import runpy
import subprocess
from pathlib import Path

import pytest

from tests.support.redis_server import redis_server
from unremember.events import codec
from unremember.events.facts import Fact, SharedValue
from unremember.events.writes import Write
from unremember.log import envelopes, tenant_users
from unremember.model.tokens import Token

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    return [code for kind, code in found if kind == language]


@pytest.mark.parametrize("page", ["agents.md", "integrations.md"])
def test_a_pages_examples_run_with_an_agents_key(page, stack, tenant, monkeypatch, tmp_path):
    login = tenant_users.create(stack.settings(), tenant.name)
    kafka = {"UNREMEMBER_KAFKA": stack.settings().kafka, "UNREMEMBER_KAFKA_OPTIONS": json.dumps(login)}
    monkeypatch.chdir(tmp_path)
    examples, names = blocks(page, "python"), {"__name__": "example"}
    assert len(examples) > 5

    with redis_server(tmp_path) as url:
        for name, value in (tenant.environment(tenant.client()) | kafka | {"REDIS_URL": url}).items():
            monkeypatch.setenv(name, value)
        for number, code in enumerate(examples, 1):
            exec(compile(code, f"{page}, example {number}", "exec"), names)
        for code in blocks(page, "sh"):
            subprocess.run(["sh", "-ec", code], check=True)


def test_the_wire_vectors_are_the_bytes_that_we_write_and_read():
    vectors = dict(line.split() for line in blocks("wire.md", "")[0].splitlines())

    sent = envelopes.seal_write(
        Write(request_id="r1", content="Prefers email", subject="ana"), Token.parse(vectors["token"])
    )
    shared, removed = (codec.decode(bytes.fromhex(vectors[name]), Fact) for name in ("shared", "removed"))

    assert (sent.key, sent.value.hex()) == (b"ana", vectors["write"])
    assert dict(sent.headers) == {
        "key-id": vectors["key-id"].encode(),
        "signature": bytes.fromhex(vectors["signature"]),
    }
    assert (shared.key, shared.content, shared.revision) == ("plan", "ship", 2)
    assert dict(shared.headers())["expires-at"] == b"2030-01-01T00:00:00+00:00"
    assert removed == SharedValue.removal("acme", "m1")


def test_three_agents_go_from_first_contact_to_an_erasure_receipt(stack, monkeypatch, capsys):
    monkeypatch.setenv("UNREMEMBER_HOME", str(stack.home))

    runpy.run_path(str(ROOT / "examples/support_desk/run.py"), run_name="__main__")

    before, after = capsys.readouterr().out.split("asks to be erased")
    assert "Refunded 49 EUR\n    system_record, kept 2555 days" in before
    assert "agent_inference, kept 90 days, limited by source:" in before
    assert "6 memories" in after
    assert "billing_agent, customer_support_agent, summariser_agent" in after
    assert "of ana: []" in after
    assert "of bo: ['Prefers email, at bo@example.com']" in after
    assert "subject_erased" in after


def test_the_readmes_example_runs(tenant, monkeypatch):
    for name, value in tenant.environment().items():
        monkeypatch.setenv(name, value)
    (example,) = blocks("../README.md", "python")

    exec(compile(example, "README.md", "exec"), {})
