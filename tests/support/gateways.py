"""Further processes beside a stack's own, and plain HTTP to talk to them."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import psutil
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import eventually
from unremember.client import Memory

HTTP = urllib3.PoolManager(retries=False, timeout=60, maxsize=64)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def status_of(url):
    try:
        return HTTP.request("GET", url).status
    except urllib3.exceptions.HTTPError:
        return None


def post(url, client, operation, body):
    text = body if isinstance(body, bytes) else json.dumps(body).encode()
    return HTTP.request("POST", f"{url}/v1/{operation}", body=text, headers=client.headers if client else {})


def metric(url, name, **labels):
    """The value of one series, or None."""
    families = text_string_to_metric_families(HTTP.request("GET", f"{url}/metrics").data.decode())
    samples = (sample for family in families for sample in family.samples)
    return next((each.value for each in samples if (each.name, each.labels) == (name, labels)), None)


@contextmanager
def running(line, environment, log, **options):
    with log.open("ab") as output:
        # In a session of its own, as under the supervisor, so that it is stopped in order and not by the terminal.
        process = subprocess.Popen(
            line, env=os.environ | environment, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


class Gateway(NamedTuple):
    url: str
    process: subprocess.Popen
    log: object

    def client(self, like):
        return Memory(self.url, like.token.text)

    def connect(self):
        return socket.create_connection(("127.0.0.1", int(self.url.rpartition(":")[2])), timeout=60)


@contextmanager
def another_gateway(stack, folder, **settings):
    port, log = free_port(), folder / "gateway.log"
    variables = {f"UNREMEMBER_{name.upper()}": str(value) for name, value in {"port": port, **settings}.items()}
    line = [sys.executable, "-m", "unremember.cli", "serve"]
    with running(line, stack.environment("gateway") | variables, log) as process:
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: process.poll() is not None or status_of(f"{url}/healthz") == 200, 120)
        assert process.poll() is None, log.read_text()
        yield Gateway(url, process, log)


@contextmanager
def paused(stack, name):
    process = psutil.Process(stack.status().pids[name])
    process.suspend()
    try:
        yield
    finally:
        process.resume()
        stack.wait_ready()
