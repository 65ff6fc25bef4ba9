"""The gateway's process."""

import gc
import logging
import resource
import socket
import time
from contextlib import closing, suppress
from importlib import import_module
from pkgutil import iter_modules

import uvicorn
from threadpoolctl import threadpool_limits

from unremember.events.governance import Deployment
from unremember.gateway import routes
from unremember.gateway.api import api
from unremember.gateway.links import Links
from unremember.gateway.traffic import traffic_of
from unremember.gateway.wire import Wire
from unremember.model import limits
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings

log = logging.getLogger(__name__)

_FINISH = 5  # Seconds for which calls go on waiting for the gate once the gateway is told to stop.


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, links: Links) -> None:
        super().__init__(config)
        self._links = links

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        log.info("The gateway is listening", extra={"fields": {"host": self.config.host, "port": self.config.port}})

    async def on_tick(self, counter: int) -> bool:
        if counter % 10 == 0:
            now = time.monotonic()
            for connection in list(self.server_state.connections):
                if isinstance(connection, Wire):
                    connection.inspect(now)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("The gateway is stopping", extra={"fields": {"calls": len(self.server_state.tasks)}})
        traffic_of(self._links).closes_at = time.monotonic() + _FINISH
        await super().shutdown(sockets)


def run(settings: Settings, keyring: Keyring, deployment: Deployment) -> None:
    threadpool_limits(1, user_api="blas")  # Calls run side by side, and BLAS's own threads would spin against them.
    _allow_files(2 * limits.CONNECTIONS)
    with closing(Links(settings, keyring, deployment)) as links:
        app = api(links)
        for module in iter_modules(routes.__path__):
            import_module(f"{routes.__name__}.{module.name}").mount(app, links)
        gc.freeze()
        config = uvicorn.Config(
            app,
            host=settings.host,
            port=settings.port,
            http=Wire,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            # Longer than clients and load balancers keep an idle connection, so that they close it and we do not.
            timeout_keep_alive=3600,
            timeout_graceful_shutdown=_FINISH + 3,
        )
        _Server(config, links).run()


def _allow_files(count: int) -> None:
    """With the usual 1,024, callers could use up the descriptors that Kafka and Postgres need."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))
