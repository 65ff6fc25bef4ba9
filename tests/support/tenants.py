"""Each test gets a tenant of its own on the shared stack, so that tests cannot see each other."""

import json
import secrets

import pytest

from tests.support.topics import acknowledged
from unremember.client import Memory
from unremember.events import codec, topics
from unremember.events.audit import Entry
from unremember.events.facts import Fact
from unremember.log.hanging import place_of
from unremember.model.home import CONNECTION_FILE


def operator_of(stack):
    return Memory(**json.loads((stack.home / CONNECTION_FILE).read_text()))


class Tenant:
    """`admin` is a client with all rights in it, and `client(role=..., ...)` makes one with a new credential."""

    def __init__(self, stack):
        self.stack, self.name = stack, f"t{secrets.token_hex(5)}"
        self.operator = operator_of(stack)
        self.admin = self.client(role="admin")

    def client(self, **key):
        return Memory(self.operator.url, self.operator.create_key(tenant=self.name, **key).token)

    def environment(self, client=None):
        """The variables with which a command acts as this tenant's admin, or as another of its clients."""
        token = (client or self.admin).token.text
        return {"UNREMEMBER_HOME": str(self.stack.home), "UNREMEMBER_URL": self.operator.url, "UNREMEMBER_TOKEN": token}

    def facts(self, topic):
        """All that a topic of the gate's holds for this tenant, replaced values too."""
        settings = self.stack.settings()
        records = acknowledged(settings, *place_of(topic, topics.partition_of(self.name, settings.partitions)))
        return [codec.decode(each.value, Fact) for each in records if each.key.startswith(f"{self.name}/".encode())]

    def audit(self):
        """The entries on the audit topic, with those of every call that has returned."""
        self.admin.readmit("nobody")  # The gate decides in order, so the earlier reads are recorded by then.
        entries = [fact for fact in self.facts(topics.AUDIT) if isinstance(fact, Entry)]
        return entries[: max(at for at, entry in enumerate(entries) if entry.action == "readmit")]


@pytest.fixture
def tenant(stack):
    return Tenant(stack)


@pytest.fixture
def memory(tenant):
    return tenant.admin
