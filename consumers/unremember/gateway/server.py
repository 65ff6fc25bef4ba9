"""The gateway's process."""

import gc
from contextlib import closing
from importlib import import_module
from pkgutil import iter_modules

import uvicorn
from threadpoolctl import threadpool_limits

from unremember.events.governance import Deployment
from unremember.gateway import routes
from unremember.gateway.api import api
from unremember.gateway.links import Links
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings


def run(settings: Settings, keyring: Keyring, deployment: Deployment) -> None:
    threadpool_limits(1, user_api="blas")  # Calls run side by side, and BLAS's own threads would spin against them.
    with closing(Links(settings, keyring, deployment)) as links:
        app = api(links)
        for module in iter_modules(routes.__path__):
            import_module(f"{routes.__name__}.{module.name}").mount(app, links)
        gc.freeze()
        uvicorn.run(
            app,
            host=settings.host,
            port=settings.port,
            log_config=None,
            access_log=False,
            server_header=False,
            # Longer than clients and load balancers keep an idle connection, so that they close it and we do not.
            timeout_keep_alive=3600,
            timeout_graceful_shutdown=8,
        )
