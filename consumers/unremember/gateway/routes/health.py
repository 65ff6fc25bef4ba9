"""Whether a gateway is alive, whether it can serve, and its metrics. None needs a token, and none holds content."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest

from unremember.events import topics
from unremember.gateway.gauges import Gauges
from unremember.gateway.links import Links
from unremember.log import pulse
from unremember.model.errors import Unavailable
from unremember.model.keyring import DEFAULT_TENANT, ROOT_CREDENTIAL
from unremember.store import governance, progress

T = TypeVar("T")


def mount(app: FastAPI, links: Links) -> None:
    gauges = Gauges(links)

    def check_serving() -> None:
        links.offsets.ends(topics.MEMORY)
        with links.view(DEFAULT_TENANT, ROOT_CREDENTIAL) as view:
            founded = view.credential and governance.policy_file(view.db, topics.SYSTEM_TENANT)
            if not (founded and progress.all_ready(view.db, links.deployment.partitions)):
                raise Unavailable("gate", "The gate is still catching up.")

    def check_workers() -> None:
        check_serving()
        if silent := pulse.silent(links.offsets, links.sender, patience=3):
            raise Unavailable(silent[0], f"The {silent[0]} is not working through every partition.")

    serving, working = _shared(check_serving), _shared(check_workers)
    scrape = _shared(lambda: generate_latest(REGISTRY) + generate_latest(gauges))

    @app.get("/healthz", summary="The process answers")
    async def alive() -> dict[str, bool]:
        return {"alive": True}

    # Not the tagger: while it is down, a load balancer must go on sending reads and erasures.
    @app.get("/readyz", summary="Kafka and Postgres answer, and every partition has caught up")
    async def ready() -> dict[str, bool]:
        await serving()
        return {"ready": True}

    @app.get("/readyz/writes", summary="That, and a tagger and a gate are working through every partition")
    async def ready_for_writes() -> dict[str, bool]:
        await working()
        return {"ready": True}

    @app.get("/metrics", summary="Metrics for Prometheus", response_class=Response)
    async def metrics() -> Response:
        return Response(await scrape(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _shared(work: Callable[[], T]) -> Callable[[], Awaitable[T]]:
    """Callers who come while it runs share its result, so any number of them take one thread."""
    running: asyncio.Future[T] | None = None

    def join() -> Awaitable[T]:
        nonlocal running
        if running is None or running.done():
            running = asyncio.ensure_future(asyncio.to_thread(work))
        return asyncio.shield(running)

    return join
