"""Makes the stored sample of topics, vault and keyring: `python -m tests.recovery.sample`.

A later release must open it as it is. Make it anew only while no release has been published with its format.
"""

import gzip
import shutil
import tempfile
from pathlib import Path

import msgspec

from tests.recovery.disasters import carry_over, command, until_mirrored
from tests.support.stack import started
from tests.support.tenants import operator_of
from tests.support.waiting import eventually
from unremember.events import topics
from unremember.local.stack import LocalStack
from unremember.log.reader import Reader

FOLDER = Path(__file__).with_name("stored")
RECORDS = FOLDER / "topics.msgpack.gz"

_POLICIES = """
policies:
  - {id: all, applies_to_agents: ["*"], memory_types: [semantic, shared_state], retention: 90 years}
  - {id: old, applies_to_agents: [clerk], memory_types: [semantic], retention: 1s,
     purge_strategy: archive_then_delete, archive_days: 30000}
"""


class Record(msgspec.Struct, array_like=True):
    topic: str
    partition: int
    key: bytes | None
    value: bytes
    headers: list[tuple[str, bytes]]


def records():
    return msgspec.msgpack.decode(gzip.decompress(RECORDS.read_bytes()), type=list[Record])


def make():
    with tempfile.TemporaryDirectory() as folder, started(LocalStack(Path(folder))) as stack:
        _work(stack, operator_of(stack))
        for name in ("gateway", "tagger", "janitor", "gate"):
            stack.stop(name)
        shutil.rmtree(FOLDER, ignore_errors=True)
        carry_over(stack.home, FOLDER)
        RECORDS.write_bytes(gzip.compress(msgspec.msgpack.encode(list(_read(stack.settings()))), mtime=0))


def _work(stack, memory):
    memory.apply_policy(_POLICIES, confirm=True)
    memory.remember("Filed and forgotten", agent="clerk")
    fact = memory.remember("Prefers email", subject="ana")
    memory.remember("Write to her", subject="ana", derived_from=[fact.id])
    memory.state.put("plan", "north")
    secret = memory.remember("Codename teal-heron")
    memory.remember("Evidence", subject="cy")
    memory.hold(subject="cy", case="suit-1")
    memory.erase("cy")
    eventually(lambda: list((stack.home / "vault/archives").rglob("*.sealed")))
    command(stack, "backup")
    memory.forget(secret.id)
    memory.remember("Written after the backup")
    until_mirrored(memory)


def _read(settings):
    with Reader(settings) as reader:
        places = [(topic, each) for topic in topics.PROJECTED for each in range(settings.partitions)]
        for topic, partition in [*places, (topics.shared("default"), 0)]:
            for batch in reader.read(topic, partition):
                yield from (Record(topic.name, partition, each.key, each.value, list(each.headers)) for each in batch)


if __name__ == "__main__":
    make()
