"""Brings Postgres up to the end of the topics. Crash recovery, rebalance, rebuild and restore are all this."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from unremember.events import codec, topics
from unremember.events.facts import Body, Fact
from unremember.events.governance import Cursor, Deployment
from unremember.log.reader import Incoming, Reader
from unremember.model import content
from unremember.model.errors import Misconfigured
from unremember.model.settings import Settings
from unremember.search import english, words
from unremember.store import governance, layout, progress
from unremember.store.database import Database
from unremember.store.progress import Projected
from unremember.store.projection import Projection

log = logging.getLogger(__name__)

# Words are derived when a body is projected, so a change in how they are derived is a change of layout.
_WORDS = hashlib.sha256(
    b"".join(Path(str(each.__file__)).read_bytes() for each in (words, english, content))
).hexdigest()


def words_of(body: Body) -> bytes:
    if not body.vectors:
        return b""  # Never recalled.
    return words.encode(content.searchable(content.from_text(body.content, body.content_is_json)))


def catch_up(settings: Settings, db: Database, deployment: Deployment, partition: int) -> tuple[Projected, Cursor]:
    """The previous gate must be fenced. The partition stays marked not ready, with the step that Postgres was at."""
    layout.ensure(db, deployment.log, _WORDS)
    projection = Projection(db, words_of)
    projected = replace(progress.read(db, partition) or Projected(partition, False, 0, 0, {}), ready=False)
    progress.write(db, projected)

    def store(facts: list[Fact], reached: Projected) -> None:
        with db.transaction():
            projection.apply(facts)
            progress.write(db, reached)

    # While Postgres stores one batch, this thread decodes the next.
    with Reader(settings) as reader, ThreadPoolExecutor(1) as storing:
        stored: Future[None] = storing.submit(lambda: None)
        for topic in topics.PROJECTED:
            start = projected.offsets.get(topic.name, 0)
            if start > reader.bounds(topic, partition)[1]:
                raise Misconfigured(f"Postgres is ahead of the topic {topic.name}: Kafka has lost data. Restore it.")
            for batch in filter(None, reader.read(topic, partition, start)):
                facts = list(facts_in(batch))
                projected = replace(projected, offsets=projected.offsets | {topic.name: batch[-1].offset + 1})
                stored.result()
                stored = storing.submit(store, facts, projected)
        stored.result()
    first = Cursor(tenant=topics.SYSTEM_TENANT, id=str(partition), step=0, next_offset=0, time=0)
    return projected, governance.one(db, Cursor, first.tenant, first.id) or first


def facts_in(records: Iterable[Incoming]) -> Iterator[Fact]:
    for record in records:
        try:
            yield codec.decode(record.value, Fact)
        except codec.UnknownSchema:
            raise Misconfigured("The topics hold events of a later release. Upgrade Unremember.") from None
        except codec.Undecodable:
            if record.value.startswith(codec.MAGIC):
                raise Misconfigured(f"The event at offset {record.offset} is damaged. Restore a backup.") from None
            log.warning("Passed over offset %d, which holds no event", record.offset)
