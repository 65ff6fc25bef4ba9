"""Changes the embedder. Until every vector is the new one's, the deployment names neither, so none is searched."""

from collections.abc import Sequence
from contextlib import closing

from msgspec.structs import replace

from unremember.embedding.load import dimensions_of
from unremember.engine.attending import AttendedGate, attending, require_stopped
from unremember.engine.founding import announce
from unremember.engine.reading import Reading, Text, TextReader
from unremember.events import topics
from unremember.events.commands import Command
from unremember.events.facts import Body
from unremember.events.governance import Deployment
from unremember.log.appender import Appender
from unremember.log.follower import checked_deployment
from unremember.model import clock, content
from unremember.model.errors import Misconfigured
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings
from unremember.model.vocabulary import RECALLED_TYPES
from unremember.recovery.rebuilding import Report
from unremember.store import layout, memories
from unremember.store.database import Database, column, connect, translated

_PAGE = 256


def reembed(settings: Settings, reader: TextReader, report: Report) -> int:
    """Returns how many memories were embedded. If it is interrupted, recall is refused until it has been run again."""
    keyring = Keyring.load(settings.keyring)
    deployment = checked_deployment(settings, keyring)
    require_stopped(settings)
    with closing(connect(settings)) as db, translated(), Appender(settings) as appender:
        layout.drop(db)
        with attending(settings, keyring, deployment) as gates:
            for gate in gates:
                gate.drain()  # Writes that carry the old vectors would be refused afterwards.
            announce(appender, replace(deployment, embedder=f"unfinished change to {reader.identity}"))
            done = _all_tenants(db, gates, deployment, reader, report)
        announce(appender, replace(deployment, embedder=reader.identity))
    return done


def _all_tenants(
    db: Database, gates: Sequence[AttendedGate], deployment: Deployment, reader: TextReader, report: Report
) -> int:
    done, total = 0, layout.memories_held(db)
    for tenant in column(db, "SELECT DISTINCT tenant FROM memories"):
        gate, after, before = gates[topics.partition_of(tenant, deployment.partitions)], None, done
        recalled = memories.present(tenant, clock.now(), types=list(RECALLED_TYPES))
        condition = "m.phase = 'live' AND m.type = ANY(%(types)s)"
        while page := memories.walk(db, "tenant = %(tenant)s", condition, recalled, after, _PAGE):
            states = {each.state.id: each.state for each in page if each.status != "revoked"}
            shown: list[Body] = []
            hidden: list[Body] = []
            for bodies in memories.revisions(db, (each.state for each in page), hidden_too=True).values():
                for body in bodies:
                    # What is hidden is never searched again, and must not be sent to an embedding endpoint.
                    wanted = body.id in states and body.revision >= states[body.id].wanted_from
                    (shown if wanted else hidden).append(body)
            readings = reader.read([Text(content.from_text(body.content, body.content_is_json), {}) for body in shown])
            embedded = [_embedded(reader, *each) for each in zip(shown, readings, strict=True)]
            with gate.step() as step:
                step.emit(*embedded, *hidden)
            done, after = done + len(states), page[-1].state.seq
            report(done, total)
        with gate.step() as step:
            step.note(Command(tenant=tenant, initiator="operator"), "reembed", count=done - before)
    return done


def _embedded(reader: TextReader, body: Body, reading: Reading | None) -> Body:
    if reading is None:
        raise Misconfigured(
            f"The embedder refused the memory {body.id}. Recall is refused until `unremember rebuild --reembed` has "
            "finished: forget that memory or choose another embedder, and run it again."
        )
    return replace(body, dimensions=dimensions_of(reader.identity), vectors=reading.vectors)
