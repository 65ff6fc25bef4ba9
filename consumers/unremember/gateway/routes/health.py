"""Whether a gateway is alive, and whether it can serve."""

from fastapi import FastAPI

from unremember.events import topics
from unremember.gateway.links import Links
from unremember.model.errors import Unavailable
from unremember.model.keyring import DEFAULT_TENANT, ROOT_CREDENTIAL
from unremember.store import progress


def mount(app: FastAPI, links: Links) -> None:
    @app.get("/healthz", summary="The process answers")
    async def alive() -> dict[str, bool]:
        return {"alive": True}

    @app.get("/readyz", summary="Kafka and Postgres answer, and every partition has caught up")
    def ready() -> dict[str, bool]:
        links.offsets.ends(topics.MEMORY)
        with links.view(DEFAULT_TENANT, ROOT_CREDENTIAL) as view:
            if view.credential is None or not progress.all_ready(view.db, links.deployment.partitions):
                raise Unavailable("gate", "The gate is still catching up.")
        return {"ready": True}
