"""What a Kafka administrator does to the topic shows in the next export. It ruins a stack, so it has its own."""

import json

import pytest
from msgspec.structs import replace

from tests.support.commands import run
from tests.support.stack import started
from tests.support.tenants import Tenant
from tests.support.topics import acknowledged
from unremember.events import codec, topics
from unremember.local.stack import LocalStack
from unremember.log.appender import Appender, Outgoing
from unremember.log.offsets import Offsets

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]


def test_a_forged_entry_and_a_trimmed_topic_are_found_and_located(tmp_path):
    with started(LocalStack(tmp_path / "home")) as stack:
        tenant, settings = Tenant(stack), stack.settings()
        partition = topics.partition_of(tenant.name, settings.partitions)
        tenant.admin.remember("Prefers email", subject="ana")
        real = next(each for each in tenant.audit() if each.action == "remember")
        key = real.place()[1].encode()

        def export():
            done = run(tenant.environment(), "audit", "export", "--out", tmp_path / "bundle", "--wait", 60, "--json")
            found = json.loads(done.stdout)
            return done.returncode, found.get("reason"), found.get("first_entry")

        assert export() == (0, None, None)

        with Appender(settings) as appender:
            appender.append([Outgoing(topics.AUDIT, codec.encode(replace(real, action="forget")), key, [], partition)])
        assert export() == (1, "inserted", real.seq)

        ours = acknowledged(settings, topics.AUDIT, partition)
        offset = next(each.offset for each in ours if each.value == codec.encode(real))
        Offsets(settings).trim(topics.AUDIT, {partition: offset})
        assert export() == (1, "dropped", 0)
