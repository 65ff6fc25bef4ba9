"""The gate's process."""

from functools import partial

from unremember.engine.gate import Gate
from unremember.events import topics
from unremember.events.governance import Deployment
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.processors import runner
from unremember.processors.lanes import Job


def run(settings: Settings, keyring: Keyring, deployment: Deployment) -> None:
    runner.run(settings, Job(topics.GATE_GROUP, topics.COMMANDS, partial(Gate, settings, keyring, deployment), 500))
