"""Two gates, two taggers, two gateways and a janitor, on one broker or three, and the faults that befall them."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress

import psutil
import urllib3

from tests.support.gateways import free_port
from tests.support.stack import started
from tests.support.waiting import eventually
from unremember.local import broker
from unremember.local.install import install
from unremember.local.stack import LocalStack
from unremember.log.provision import administering
from unremember.model.errors import Unavailable
from unremember.store.database import connect, translated


@contextmanager
def cluster(home, brokers=1, bug=None):
    with started(LocalStack(home), services_only=True) as stack, closing(Cluster(stack, brokers, bug)) as running:
        running.start()
        yield running


class Cluster:
    def __init__(self, stack, brokers, bug):
        self.stack, self._brokers = stack, brokers
        self._cli = [sys.executable, "-m", *(["tests.chaos.bugs", bug] if bug else ["unremember.cli"])]
        self._ports = [free_port(), free_port()]
        self.urls = [f"http://127.0.0.1:{port}" for port in self._ports]
        self._overrides, self._programs, self._running = {}, {}, {}
        self._closed = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise)

    def start(self):
        self._supervisor.start()
        if self._brokers > 1:
            self._start_brokers()
        subprocess.run([*self._cli, "init"], env=self.environment(), check=True, capture_output=True)
        for name in ("tagger-0", "tagger-1", "gate-0", "gate-1", "janitor-0"):
            self._programs[name] = [*self._cli, "worker", "--only", name[:-2]], self.environment(name[:-2])
        for n, port in enumerate(self._ports):
            variables = self.environment("gateway") | {"UNREMEMBER_PORT": str(port)}
            self._programs[f"gateway-{n}"] = [*self._cli, "serve"], variables
        self.wait_ready()

    def environment(self, role="admin"):
        return os.environ | self.stack.environment(role) | self._overrides

    def settings(self):
        kafka = {"kafka": self._overrides["UNREMEMBER_KAFKA"], "kafka_options": {}} if self._overrides else {}
        return self.stack.settings().model_copy(update=kafka)

    @property
    def victims(self):
        return [*self._programs, "postgres", *["kafka"] * (self._brokers == 1)]

    def kill(self, name):
        self._signal(name, signal.SIGKILL)

    def pause(self, name, seconds):
        paused = self._signal(name, signal.SIGSTOP)
        time.sleep(seconds)
        for process in paused:
            with suppress(psutil.Error):
                process.resume()

    def restart(self, name):
        self._signal(name, signal.SIGINT if name == "postgres" else signal.SIGTERM, children=False)

    def lose(self, name):
        """It never comes back."""
        del self._programs[name]
        self.kill(name)

    def drop_connections(self):
        query = (
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = user AND pid <> pg_backend_pid()"
        )
        with suppress(Unavailable), closing(connect(self.settings())) as db, translated():
            db.execute(query)

    def wait_ready(self, timeout=120):
        def ready(url):
            with suppress(urllib3.exceptions.HTTPError):
                return urllib3.request("GET", f"{url}/readyz", retries=False, timeout=10).status == 200

        eventually(lambda: all(map(ready, self.urls)), timeout)

    def close(self):
        self._closed.set()
        self._supervisor.join()
        for process in self._running.values():
            process.kill()
            process.wait()

    def _signal(self, name, number, children=True):
        pid = self._running[name].pid if name in self._running else self.stack.status().pids.get(name)
        reached = []
        with suppress(psutil.Error):  # It may be between two lives.
            main = psutil.Process(pid) if pid else None
            for process in [main, *(main.children() if children else ())] if main else ():
                with suppress(psutil.Error):
                    process.send_signal(number)
                    reached.append(process)
        return reached

    def _supervise(self):
        while not self._closed.wait(0.1):
            for name, (command, variables) in list(self._programs.items()):
                if name not in self._running or self._running[name].poll() is not None:
                    with (self.stack.home / f"logs/{name}.log").open("ab") as log:
                        self._running[name] = subprocess.Popen(command, env=variables, stdout=log, stderr=log)

    def _start_brokers(self):
        self.stack.stop("kafka")
        installed = install(self.stack.settings().cache, lambda _: None)
        java = [str(installed.java), *broker._JVM, "-cp", f"{installed.jars}/*"]
        ports = {node: (free_port(), free_port()) for node in range(1, self._brokers + 1)}
        for node, (client, controller) in ports.items():
            properties = {
                **{
                    name: value
                    for name, value in broker._FIXED.items()
                    if name.startswith(("log.", "group.", "broker."))
                },
                "log.flush.interval.messages": 2**62,  # Replication takes the place of fsync.
                "process.roles": "broker,controller",
                "node.id": node,
                "log.dirs": self.stack.home / f"broker-{node}",
                "listeners": f"PLAINTEXT://127.0.0.1:{client},CONTROLLER://127.0.0.1:{controller}",
                "controller.listener.names": "CONTROLLER",
                "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{each[1]}" for n, each in ports.items()),
                "auto.create.topics.enable": "false",
                "offsets.topic.num.partitions": 3,
                "transaction.state.log.num.partitions": 3,
            }
            file = self.stack.home / f"broker-{node}.properties"
            file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
            storage = ["kafka.tools.StorageTool", "format", "--cluster-id", "chaos0000000000000000Q", "--config", file]
            subprocess.run([*java, *storage], check=True, capture_output=True)
            self._programs[f"broker-{node}"] = [*java, "kafka.Kafka", str(file)], None
        servers = ",".join(f"127.0.0.1:{client}" for client, _ in ports.values())
        self._overrides = {"UNREMEMBER_KAFKA": servers, "UNREMEMBER_KAFKA_OPTIONS": json.dumps({})}

        def all_joined():
            with suppress(Unavailable), administering(self.settings()) as admin:
                return len(admin.list_topics(timeout=5).brokers) == self._brokers

        eventually(all_joined, 120)
