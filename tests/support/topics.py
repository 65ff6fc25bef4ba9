"""Reads a topic as far as it has been acknowledged."""

from unremember.log.offsets import Offsets
from unremember.log.reader import Reader


def acknowledged(settings, topic, partition):
    """A commit is acknowledged a moment before its records can be read, so this waits for all that is appended."""
    end = Offsets(settings).ends_of([(topic, partition)])[topic, partition]
    with Reader(settings) as reader:
        return [record for batch in reader.read(topic, partition, 0, end) for record in batch]
