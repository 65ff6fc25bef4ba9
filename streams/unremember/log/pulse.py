"""Whether the tagger and the gate are at work. Each trims its input, so a partition that is served moves its start."""

import time

from unremember.events import topics
from unremember.log.appender import Appender, Outgoing
from unremember.log.envelopes import PADDING
from unremember.log.offsets import Offsets

QUEUES = {"tagger": topics.MEMORY, "gate": topics.COMMANDS}


def silent(offsets: Offsets, appender: Appender, patience: float) -> list[str]:
    """The workers that left some partition unmoved for `patience` seconds. An empty one is given a padding record."""
    before = {worker: offsets.starts(topic) for worker, topic in QUEUES.items()}
    appender.append(
        Outgoing(topic, b"", PADDING, partition=partition)
        for worker, topic in QUEUES.items()
        for partition, end in enumerate(offsets.ends(topic))
        if end == before[worker][partition]
    )
    deadline, waiting = time.monotonic() + patience, list(QUEUES)
    while waiting and time.monotonic() < deadline:
        time.sleep(0.05)
        waiting = [each for each in waiting if any(map(int.__eq__, before[each], offsets.starts(QUEUES[each])))]
    return waiting
