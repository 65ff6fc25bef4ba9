from datetime import timedelta

import pytest
import redis

from tests.support.commands import run_json
from tests.support.redis_server import redis_server
from tests.support.waiting import eventually
from unremember.adapters.copies import ManagedCopy, MarkdownFolder, RedisCache
from unremember.client import Memory, Refused


def state_of(memory, receipt, name):
    return next((each.state for each in memory.receipt(receipt.id).locations if name in each.name), None)


class Flaky(ManagedCopy):
    wait, failures = 0.1, 0

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.purged = []

    def purge(self, ids):
        self.failures -= 1
        if self.failures >= 0:
            raise OSError("down")
        self.purged += ids

    def clear(self):
        pass


def test_a_receipt_names_a_copy_as_overdue_until_a_retried_purge_is_confirmed(tenant, memory):
    agent = tenant.client(access="read")
    Flaky(agent, "search-index", deadline="1s")
    fact = memory.remember("Prefers email", subject="ana")
    receipt = memory.erase("ana")
    eventually(lambda: state_of(memory, receipt, "search-index") == "overdue")

    restarted = Flaky(agent, "search-index")
    restarted.failures = 1
    with pytest.raises(OSError, match="down"):
        restarted.sync()
    assert state_of(memory, receipt, "search-index") != "done"
    with restarted:
        eventually(lambda: state_of(memory, receipt, "search-index") == "done")
        other = memory.remember("Prefers phone", subject="bo")
        restarted.failures = 2
        second = memory.erase("bo")
        eventually(lambda: state_of(memory, second, "search-index") == "done")

    assert restarted.purged == [fact.id, other.id]


def test_a_copy_confirms_even_a_request_that_matched_nothing(memory):
    copy = Flaky(memory, "search-index")
    receipt = memory.erase("nobody")
    assert state_of(memory, receipt, "search-index") == "pending"

    copy.sync()

    assert state_of(memory, receipt, "search-index") == "done"


def test_only_its_own_key_or_an_officer_speaks_for_a_copy(tenant):
    Flaky(tenant.client(), "search-index")
    officer = tenant.client(role="officer")

    with pytest.raises(Refused, match="forbidden"):
        tenant.client().retire_copy("search-index")
    assert run_json(tenant.environment(officer), "copy", "retire", "search-index", "--yes")["name"] == "search-index"
    assert officer.copies() == []


def test_an_export_stands_in_later_receipts_as_unresolved(memory):
    memory.remember("Prefers email", subject="ana")
    list(memory.export())

    assert "unresolved" in {each.state for each in memory.erase("ana").locations}


def files(folder):
    return sorted(path.read_text().splitlines()[-1] for path in folder.glob("*.md"))


def test_a_folder_follows_its_person_and_leaves_other_files_alone(memory, tmp_path):
    tea, dog, clash = (memory.remember(text, subject="ana") for text in ("Likes tea", "Has a dog", "Is a nurse"))
    memory.remember("Likes rum", subject="bo")
    for name in ("NOTES", clash.id):
        (tmp_path / f"{name}.md").write_text("mine")
    folder = MarkdownFolder(memory, tmp_path, subject="ana")
    folder.sync()
    assert files(tmp_path) == ["> Has a dog", "> Likes tea", "mine", "mine"]

    memory.correct(tea.id, "Likes coffee")
    memory.forget([dog.id, clash.id])
    memory.remember("Lives in Porto", subject="ana")
    folder.sync()
    assert files(tmp_path) == ["> Likes coffee", "> Lives in Porto", "mine", "mine"]

    restriction = memory.restrict("ana")
    folder.sync()
    assert files(tmp_path) == ["mine", "mine"]
    memory.release(restriction.id)
    folder.sync()
    assert len(files(tmp_path)) == 4
    folder.retire()
    assert files(tmp_path) == ["mine", "mine"]


def test_a_folder_that_was_stopped_purges_even_an_edited_file_when_it_runs_again(tenant, memory, tmp_path):
    fact = memory.remember("Likes tea", subject="ana")
    name = run_json(tenant.environment(), "copy", "folder", tmp_path, "--subject", "ana", "--once")["name"]
    (tmp_path / f"{fact.id}.md").write_bytes("Likes tea, edited".encode("utf-16"))
    receipt = memory.erase("ana")
    assert state_of(memory, receipt, name) == "pending"

    MarkdownFolder(memory, tmp_path, subject="ana").sync()

    assert files(tmp_path) == []
    assert state_of(memory, receipt, name) == "done"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with redis_server(tmp_path_factory.mktemp("redis")) as url:
        yield redis.Redis.from_url(url)


def entries(server, tenant):
    return server.keys(f"*{tenant.name}*:memory:*")


def test_redis_serves_a_memory_under_a_native_ttl_until_it_is_changed_or_forgotten(server, tenant, memory):
    fact, other = memory.remember("Likes tea", subject="ana", ttl="90s"), memory.remember("Likes rum", subject="bo")
    cache = RedisCache(memory, server, max_lag=timedelta(minutes=5))
    cache.sync()

    assert cache.get(fact.id) == cache.get(fact.id) == fact
    assert sum(entry.action == "get" for entry in tenant.audit()) == 1
    assert 0 < server.pttl(*entries(server, tenant)) <= 90_000
    cache.get(other.id)
    memory.correct(fact.id, "Likes coffee")
    cache.sync()
    assert cache.get(fact.id).content == "Likes coffee"
    receipt = memory.erase("ana")
    cache.sync()

    assert cache.get(fact.id) is None
    assert (len(entries(server, tenant)), state_of(memory, receipt, "redis")) == (1, "done")
    memory.restrict("bo")
    cache.sync()
    assert entries(server, tenant) == []


def test_a_read_that_a_purge_overtakes_is_not_cached(server, tenant, memory):
    class Slow(Memory):
        def get(self, id):
            found = super().get(id)
            memory.forget(id)
            cache.sync()
            return found

    cache = RedisCache(Slow(memory.url, memory.token.text), server, max_lag=timedelta(minutes=5))
    cache.sync()

    assert cache.get(memory.remember("Likes tea", subject="ana").id) is not None
    assert entries(server, tenant) == []


def test_a_cache_that_has_stopped_following_stops_serving(server, tenant, memory):
    fact = memory.remember("Likes tea", subject="ana")
    with RedisCache(memory, server, max_lag=timedelta(seconds=1.5)) as cache:
        eventually(lambda: cache.get(fact.id) and entries(server, tenant))

    memory.forget(fact.id)

    eventually(lambda: cache.get(fact.id) is None)
    assert entries(server, tenant)
