"""Runs a job as a Faust app. Faust shares the partitions out and fetches; the lanes do the rest.

Faust acknowledges an event whose handler raised, and can commit past a hole, so its offsets are never used. The input
is trimmed up to what the next stage holds instead, which makes the start of the log the place to resume from.
"""

import asyncio
import gc
import logging
import os
import signal
import ssl
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import faust
import uvloop

from unremember.log.connection import topic_name
from unremember.log.offsets import Offsets
from unremember.log.provision import MAX_MESSAGE_BYTES
from unremember.log.reader import Incoming
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.logs import describe
from unremember.model.settings import Settings
from unremember.processors import probes
from unremember.processors.lanes import Job, Lane

log = logging.getLogger(__name__)

_TRIM_EVERY = 0.25
_WATCH_EVERY = 3.0
_REBALANCE_PATIENCE = 60.0
_GRACE = 5.0


def run(settings: Settings, job: Job) -> None:
    """Work until a signal or a failure, then end the process: whoever starts next resumes."""
    # A batch makes many objects and next to no cycles, so the collector would mostly walk the libraries in vain.
    gc.freeze()
    gc.set_threshold(50_000)
    with tempfile.TemporaryDirectory(prefix="unremember-") as folder:
        failed = uvloop.run(_Runner(settings, job, folder).run())
    logging.shutdown()
    os._exit(1 if failed else 0)  # Faust leaves threads behind that would keep the process alive.


class _Runner:
    def __init__(self, settings: Settings, job: Job, folder: str) -> None:
        self._settings, self._job, self._folder = settings, job, folder
        self._lanes: dict[int, Lane] = {}
        self._failed = False
        self._assigned = False
        self._starts: dict[int, int] = {}

    async def run(self) -> bool:
        self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
        for each in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(each, self._done.set)
        app = self._app()
        offsets = Offsets(self._settings)
        for chore in (self._trim, self._watch):
            threading.Thread(target=chore, args=(offsets,), name=chore.__name__, daemon=True).start()
        serving = asyncio.create_task(self._serve(app))
        await self._done.wait()
        serving.cancel()
        # Faust's own stopping has no deadline.
        deadline = threading.Timer(_GRACE, os._exit, [int(self._failed)])
        deadline.daemon = True
        deadline.start()
        self._stop_lanes()
        for lane in self._lanes.values():
            await asyncio.to_thread(lane.join, _GRACE / 2)
        await app.stop()  # Leaving the group lets another process take over at once.
        return self._failed

    async def _serve(self, app: Any) -> None:
        try:
            await app.start()
            while not (app.crashed or app.should_stop):
                await asyncio.sleep(1)
            self._fail(Unavailable("Kafka"))
        except Exception as error:
            self._fail(error)

    def _app(self) -> Any:
        settings = self._settings
        # Faust also reads settings from unprefixed names such as BROKER_URL, unless it is given a prefix.
        app: Any = faust.App(
            settings.topic_prefix + self._job.group,
            broker=[f"kafka://{server.strip()}" for server in settings.kafka.split(",")],
            broker_credentials=_credentials(settings.kafka_options),
            env_prefix="UNREMEMBER_FAUST_",
            datadir=self._folder,
            loop=self._loop,
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            broker_session_timeout=6.0,
            broker_heartbeat_interval=1.0,
            broker_rebalance_timeout=8.0,
            broker_request_timeout=15.0,
            broker_commit_interval=3600.0,
            broker_commit_livelock_soft_timeout=10.0**9,
            stream_processing_timeout=10.0**9,
            stream_recovery_delay=0.0,
            stream_wait_empty=False,
            stream_buffer_maxsize=64,
            consumer_max_fetch_size=MAX_MESSAGE_BYTES,
            consumer_auto_offset_reset="earliest",
        )
        name = topic_name(settings, self._job.topic)
        app.agent(app.topic(name, key_serializer="raw", value_serializer="raw", acks=False), name="feed")(self._feed)
        app.on_partitions_assigned.connect(self._on_assigned)
        app.on_partitions_revoked.connect(self._on_revoked)
        return app

    async def _feed(self, stream: Any) -> None:
        async for event in stream.events():
            message = event.message
            while (lane := self._lanes.get(message.partition)) and lane.full:
                await asyncio.sleep(0.01)
            if lane is not None and not lane.stopping:
                lane.offer(Incoming(message.offset, message.key, message.value or b"", message.headers or ()))

    async def _on_assigned(self, _app: object, assigned: Iterable[Any], **_: object) -> None:
        self._stop_lanes()
        for partition in sorted(each.partition for each in assigned):
            lane = Lane(self._settings, self._job, partition, self._lanes.get(partition), self._fail)
            self._lanes[partition] = lane
            lane.start()
        self._assigned = True
        probes.STARTED.set()

    async def _on_revoked(self, _app: object, _revoked: object, **_: object) -> None:
        self._assigned = False
        self._stop_lanes()

    def _stop_lanes(self) -> None:
        for lane in self._lanes.values():
            lane.stop()

    def _fail(self, error: Exception) -> None:
        log.error("Stopping, so that a fresh start can take over: %s", describe(error))
        self._failed = True
        self._loop.call_soon_threadsafe(self._done.set)

    def _watch(self, offsets: Offsets) -> None:
        """Faust can fall silent without failing, so each lane is told where its partition ends."""
        waited = 0.0
        while True:
            time.sleep(_WATCH_EVERY)
            with suppress(Unavailable):
                # A broker that was killed has forgotten the last minute's trims, and serves those records again.
                self._starts = dict(enumerate(offsets.starts(self._job.topic)))
                ends = offsets.ends(self._job.topic)
                for partition, lane in list(self._lanes.items()):
                    lane.end = ends[partition]
                waited = 0 if self._assigned else waited + _WATCH_EVERY
                if waited > _REBALANCE_PATIENCE:
                    self._fail(Unavailable("Kafka", "Kafka answers, and Faust has not joined its group."))

    def _trim(self, offsets: Offsets) -> None:
        while True:
            time.sleep(_TRIM_EVERY)
            due = {n: lane.position for n, lane in list(self._lanes.items()) if lane.position > self._starts.get(n, 0)}
            if due:
                with suppress(Unavailable):
                    offsets.trim(self._job.topic, due)
                    self._starts |= due


def _credentials(options: dict[str, str]) -> Any:
    """librdkafka's TLS and SASL properties, in Faust's terms."""
    protocol = options.get("security.protocol", "plaintext").lower()
    context = None
    if protocol.endswith("ssl"):
        context = ssl.create_default_context(cafile=options.get("ssl.ca.location"), cadata=options.get("ssl.ca.pem"))
        context.check_hostname = options.get("ssl.endpoint.identification.algorithm") != "none"
        if certificate := options.get("ssl.certificate.location"):
            context.load_cert_chain(certificate, options.get("ssl.key.location"), options.get("ssl.key.password"))
    if not protocol.startswith("sasl"):
        return context and faust.SSLCredentials(context)
    mechanism = options.get("sasl.mechanism") or options.get("sasl.mechanisms")
    if mechanism not in ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"):
        raise Misconfigured("The tagger and the gate need sasl.mechanism PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.")
    return faust.SASLCredentials(
        username=options.get("sasl.username"),
        password=options.get("sasl.password"),
        mechanism=mechanism,
        ssl_context=context,
    )
