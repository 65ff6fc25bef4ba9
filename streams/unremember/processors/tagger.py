"""The tagger's process."""

from collections.abc import Sequence
from functools import partial

from unremember.engine.reading import TextReader
from unremember.engine.sending import Sender
from unremember.engine.tagging import Tagging
from unremember.events import topics
from unremember.events.governance import Credential, Deployment, PolicyFile
from unremember.log.follower import Follower
from unremember.log.reader import Incoming
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.processors import runner
from unremember.processors.lanes import Job, patiently


class _Tagger:
    """One partition of `memory`. What is tagged twice does no harm: the gate ignores a position that it has seen."""

    def __init__(self, tagging: Tagging, sender: Sender, partition: int) -> None:
        self.position = 0
        self._tagging, self._sender, self._partition = tagging, sender, partition

    def handle(self, records: Sequence[Incoming]) -> None:
        for command in patiently(lambda: self._tagging.tag(self._partition, records)):
            patiently(partial(self._sender.send, command))
        self.position = records[-1].offset + 1

    def idle(self) -> None:
        pass

    def close(self) -> None:
        pass


def run(settings: Settings, keyring: Keyring, deployment: Deployment) -> None:
    tagging = Tagging(keyring, TextReader(settings), Follower(settings, Credential, PolicyFile), deployment.partitions)
    sender = Sender(settings, keyring)
    runner.run(settings, Job(topics.TAGGER_GROUP, topics.MEMORY, partial(_Tagger, tagging, sender), 64))
