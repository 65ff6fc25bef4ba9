"""The vault's mirror holds what the topics hold, however many write to it."""

from concurrent.futures import ThreadPoolExecutor

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recovery.disasters import files, strands
from tests.support.stack import without
from unremember.engine.desk import open_desk
from unremember.engine.mirror import mirror
from unremember.events import codec, topics
from unremember.events.facts import Fact
from unremember.model.keyring import Keyring
from unremember.vault.disk import DiskStorage
from unremember.vault.mirrored import TOPICS, Copied, Log, Strand
from unremember.vault.vault import Vault


def test_the_mirror_holds_the_ledger_and_the_trail_in_few_objects_and_rests_when_idle(stack, tenant):
    memory = tenant.admin
    with (
        without(stack, "janitor"),
        open_desk(stack.settings("janitor")) as one,
        open_desk(stack.settings("janitor")) as other,
        ThreadPoolExecutor(2) as pool,
    ):
        mirror(one)
        strand = strands(stack)[topics.partition_of(tenant.name, one.settings.partitions)]
        before = len(strand.chain())
        for number in range(20):
            memory.forget(memory.remember(f"Fact {number}").id)
            assert any(list(pool.map(mirror, (one, other))))
        stored = files(stack.home / "vault/mirror")

        assert not mirror(one)
        assert files(stack.home / "vault/mirror") == stored
        ours = [each for each in strand.records(required=True) if each.key.startswith(tenant.name.encode())]
        for topic in (topics.AUDIT, topics.REVOCATIONS, topics.PURGES):
            copied = [codec.decode(each.value, Fact) for each in ours if TOPICS[each.topic] is topic]
            assert copied == tenant.facts(topic) != []
    assert len(strand.chain()) <= before + 6


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 5)), min_size=1, max_size=6))
def test_writers_that_overlap_in_any_order_leave_each_record_once(tmp_path_factory, writes):
    vault = Vault(DiskStorage(tmp_path_factory.mktemp("vault")), Keyring.generate())
    strand, reached = Strand(vault, Log("key", 1, "log", 1), 0), 0
    for back, length in writes:
        start = max(0, reached - back)
        span = range(start, start + length)
        strand.add((span.start, 0, 0, 0), (span.stop, 0, 0, 0), 1, [Copied(0, each, b"", b"") for each in span])
        reached = max(reached, span.stop)

    assert [each.offset for each in strand.records(required=True)] == list(range(reached))
