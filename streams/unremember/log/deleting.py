"""Deletes topics, for a restore that replaces a log."""

import time
from collections.abc import Iterable

from unremember.events.topics import Topic
from unremember.log.connection import topic_name
from unremember.log.provision import TIMEOUT, administering
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings


def delete_topics(settings: Settings, doomed: Iterable[Topic]) -> None:
    """On return their names are free. A topic that is not there is no error."""
    names = {topic_name(settings, topic) for topic in doomed}
    with administering(settings) as admin:

        def left() -> list[str]:
            return sorted(names & admin.list_topics(timeout=TIMEOUT).topics.keys())

        if present := left():
            for deletion in admin.delete_topics(present, request_timeout=TIMEOUT).values():
                deletion.result()
        deadline = time.monotonic() + TIMEOUT
        while left():
            if time.monotonic() > deadline:
                raise Unavailable("Kafka", "Kafka has not deleted the old topics yet. Run this again.")
            time.sleep(0.02)
