"""Every topic, table and vault folder that really exists declares how erasure reaches it."""

import pytest

from tests.erasure.support import at_stage, desk_of, word
from unremember.events import topics
from unremember.log.provision import administering
from unremember.log.reader import Reader
from unremember.store.database import column
from unremember.vault.folders import FOLDERS

_KAFKAS_OWN = {"__consumer_offsets", "__transaction_state"}


def live_topics(settings):
    """Each with its declaration, or None."""
    with administering(settings) as admin:
        listed = admin.list_topics(timeout=30).topics
    declared = {topic.name: topic for topic in topics.FIXED}
    sharing = (name.removeprefix(topics.SHARED_PREFIX) for name in listed if name.startswith(topics.SHARED_PREFIX))
    declared |= {topic.name: topic for topic in map(topics.shared, sharing)}
    return {name: declared.get(name) for name in listed.keys() - _KAFKAS_OWN}


def live_tables(db):
    """Each with its comment, or None."""
    query = """SELECT c.oid::regclass::text, obj_description(c.oid, 'pg_class')
               FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
               WHERE c.relkind IN ('r', 'p', 'm', 'f') AND n.nspname NOT IN ('pg_catalog', 'information_schema')"""
    return dict(db.execute(query).fetchall())


def undeclared(desk):
    found = [name for name, topic in live_topics(desk.settings).items() if not (topic and topic.erasure)]
    tables = live_tables(desk.db)
    found += [name for name, comment in tables.items() if not (comment or "").startswith(("Content. ", "No content"))]
    return {*found, *(desk.vault.folders() - {folder.name for folder in FOLDERS if folder.erasure})}


def test_nothing_exists_that_does_not_declare_how_erasure_reaches_it(stack):
    with desk_of(stack) as desk:
        assert undeclared(desk) == set()

        with desk.db.transaction(force_rollback=True):
            desk.db.execute("CREATE TABLE newcomer (text text)")
            assert undeclared(desk) == {"newcomer"}


@pytest.mark.long
def test_text_is_only_where_it_is_declared_to_be_and_once_removed_no_table_or_topic_serves_it(stack, tenant, memory):
    planted = word()
    names = {name: f"{name}-{planted}" for name in ("subject", "key", "source", "thread")}
    fact = memory.remember(f"Codename {planted}", metadata={"note": planted}, idempotency_key=planted, **names)
    memory.state.put(planted, planted, derived_from=[memory.remember(planted).id], about=[fact.subject])
    memory.recall(planted, subject=fact.subject)
    memory.release(memory.hold(thread=fact.thread, case="c-1").id)
    memory.find(fact.subject)

    def serving(desk, reader):
        """The tables that hold the word, and the topics whose current state does."""
        found = set()
        for table in live_tables(desk.db):
            if column(desk.db, f"SELECT true FROM {table} t WHERE t::text ~ %(word)s LIMIT 1", {"word": planted}):
                found.add(table.rstrip("_0123456789"))
        for topic in (*topics.FIXED, topics.shared(tenant.name)):
            for partition in range(desk.settings.partitions if topic in topics.FIXED else 1):
                compacted = topic.cleanup is topics.Cleanup.COMPACTED
                records = (each for batch in reader.read(topic, partition) for each in batch)
                current = {each.key if compacted else each.offset: each for each in records}
                if any(planted.encode() in (each.key or b"") + each.value for each in current.values()):
                    found.add(topic.name)
        return found

    with desk_of(stack) as desk, Reader(desk.settings) as reader:
        assert serving(desk, reader) - {"memory", "commands"} == {"bodies", "records", f"shared.{tenant.name}"}
        assert live_tables(desk.db)["bodies"].startswith("Content. ")

        memory.erase(fact.subject)
        at_stage(memory, memory.forget([each.id for each in memory.list()]), "removed")

        assert serving(desk, reader) == set()
