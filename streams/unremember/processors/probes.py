"""A worker's /healthz, /readyz and /metrics, for an orchestrator.

A worker that fails exits, and one that meets an outage waits in place. So being alive means only that it answers.
"""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from unremember.events import topics
from unremember.log.offsets import Offsets
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.settings import Settings

# Set once the worker has loaded what it needs and, if it shares partitions, has been told which are its own.
STARTED = threading.Event()


def serve(settings: Settings) -> None:
    """Answer in the background, if the settings name a port."""
    if settings.probe_port is None:
        return
    offsets = Offsets(settings)

    def ready() -> bool:
        try:
            return STARTED.is_set() and bool(offsets.ends(topics.COMMANDS))
        except Unavailable:
            return False

    class Handler(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            status = 200 if self.path in ("/healthz", "/readyz", "/metrics") else 404
            body = generate_latest() if self.path == "/metrics" else b""
            self.send_response_only(503 if self.path == "/readyz" and not ready() else status)
            self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        def handle_error(self, request: Any, client_address: Any) -> None:
            pass  # A prober that has hung up.

    try:
        server = Server((settings.host, settings.probe_port), Handler)
    except OSError as error:
        raise Misconfigured(f"Cannot listen on UNREMEMBER_PROBE_PORT ({error.strerror}). Choose another.") from None
    threading.Thread(target=server.serve_forever, name="probes", daemon=True).start()
