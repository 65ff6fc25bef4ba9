"""Topics, a vault and a keyring that were stored earlier can still be opened, on any Kafka and Postgres."""

from contextlib import closing

import pytest

from tests.recovery import sample
from tests.recovery.disasters import carry_over, elsewhere, files
from tests.support.commands import run_json
from unremember.engine.attending import attending
from unremember.engine.founding import found
from unremember.engine.sending import Sender
from unremember.events import codec, topics
from unremember.events.commands import Forget, Selector
from unremember.events.facts import Fact
from unremember.events.governance import Ends
from unremember.log.appender import Appender, Outgoing
from unremember.log.follower import checked_deployment, read_deployment
from unremember.log.provision import create_topics
from unremember.model import clock
from unremember.model.keyring import Keyring
from unremember.recovery.restoring import Restore, listed
from unremember.store import memories
from unremember.store.database import connect
from unremember.store.gates import OF_TENANT
from unremember.vault import archives
from unremember.vault.open import open_vault

BACKED_UP = {"Prefers email": "active", "Write to her": "active", "north": "active", "Evidence": "revoked"}


@pytest.fixture
def home(tmp_path):
    carry_over(sample.FOLDER, tmp_path)
    return tmp_path


def held(settings):
    with closing(connect(settings)) as db:
        found = memories.select(db, OF_TENANT, "true", memories.present("default", clock.now()))
    return {each.body.content: each.status for each in found if each.body}


def test_the_stored_topics_project_to_what_they_held(stack, home):
    keyring, records = Keyring.load(home / "keyring.json"), sample.records()
    assert all(codec.decode(each.value, Fact).place()[0].name == each.topic for each in records)
    by_name = {topic.name: topic for topic in topics.PROJECTED}
    with elsewhere(stack, home) as (settings, _), Appender(settings, timeout=60) as appender:
        create_topics(settings)
        projected = (each for each in records if each.topic in by_name)
        appender.append(Outgoing(by_name[each.topic], each.value, each.key, (), each.partition) for each in projected)

        with attending(settings, keyring, checked_deployment(settings, keyring)):
            assert held(settings) == BACKED_UP | {"Written after the backup": "active"}


def interrupt(*_):
    raise KeyboardInterrupt


def test_the_stored_vault_restores_onto_more_partitions_even_after_an_interruption(stack, home):
    with elsewhere(stack, home, partitions=5) as (settings, variables):
        [backup] = run_json(variables, "backup", "--list")
        with pytest.raises(KeyboardInterrupt):
            Restore(settings, backup["id"]).run(settings, pytest.fail, lambda: None, interrupt)
        assert read_deployment(settings) is None

        said = run_json(variables, "restore", backup["id"], "--yes")

        assert held(settings) == BACKED_UP
        assert (said["memories"], said["lost"]["memories"]) == (3, 1)
        vault = open_vault(settings, Keyring.load(settings.keyring))
        [[body]] = archives.read(vault, "default", archives.listing(vault)["default"]).values()
        assert body.content == "Filed and forgotten"


def test_init_on_empty_topics_continues_the_log_and_a_forget_made_then_reaches_a_later_restore(stack, home):
    with elsewhere(stack, home) as (settings, _):
        vault, [backup] = files(home / "vault"), listed(settings)
        keyring = found(settings)
        deployment = checked_deployment(settings, keyring)
        assert (deployment.generation, held(settings), files(home / "vault")) == (2, {}, vault)
        ana = Selector(marks=[keyring.marker("default").scope("ana")])
        order = {"tenant": "default", "request": "abc", "credential": "root", "ends": Ends(2, [0] * 4)}
        with Sender(settings, keyring) as sender, attending(settings, keyring, deployment) as gates:
            [(partition, _)] = sender.send(Forget(kind="forget", selector=ana, **order))
            gates[partition].drain()

        restored = Restore(settings, backup.id).run(settings, pytest.fail, lambda: None, lambda *_: None)

        assert (restored.generation, held(settings)) == (3, {"north": "active", "Evidence": "revoked"})
