"""Runs what a container would run as a plain process: the same command and settings, with local paths and ports."""

import os
import re
import shlex
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg

from tests.operations.tools import TOP, output
from tests.support.gateways import free_port, running, status_of
from tests.support.waiting import eventually
from unremember.local.install import install
from unremember.local.unprivileged import choose_way
from unremember.model.home import cache_folder

KEYS, VAULT, KAFKA_DATA = "/var/lib/unremember/keys", "/var/lib/unremember/vault", "/var/lib/kafka/data"


def instructions():
    """The Dockerfile's, as pairs of a word and its arguments."""
    lines = (TOP / "deploy/Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [tuple(line.split(" ", 1)) for line in lines if line and not line.startswith("#")]


def image_variables():
    arguments = dict(text.split("=") for word, text in instructions() if word == "ARG")
    last = [text for word, text in instructions() if word == "ENV"][-1]
    pairs = (each.split("=") for each in shlex.split(last) if not each.startswith("PATH="))
    return {name: arguments.get(value.removeprefix("$"), value) for name, value in pairs}


def replaced(text, names):
    return re.sub("|".join(map(re.escape, sorted(names, key=len, reverse=True))), lambda at: str(names[at[0]]), text)


class Host(ExitStack):
    """Leaving it stops its processes, the last started first."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.installed = folder, install(cache_folder(), lambda _: None)
        self.ports, self.processes = {}, {}
        self.names = {"0.0.0.0": "127.0.0.1", "/opt/unremember/cache": cache_folder()}
        for name, inside in {"kafka": 9092, "localhost": 9093, "postgres": 5432, "gateway": 8080}.items():
            self.names[f"{name}:{inside}"] = f"127.0.0.1:{self.port(name)}"

    def port(self, name):
        return self.ports.setdefault(name, free_port())

    def url(self, name):
        return f"http://127.0.0.1:{self.port(name)}"

    def volume(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def start(self, name, line, variables):
        self.processes[name] = self.enter_context(running(line, variables, self.folder / f"{name}.log"))

    def until(self, name, condition):
        eventually(lambda: self.processes[name].poll() is not None or condition(), 180)
        assert self.processes[name].poll() is None, (self.folder / f"{name}.log").read_text()[-3000:]

    def kafka(self, command, variables, edit=lambda properties: properties):
        """The image's two scripts only run these classes."""
        etc, scripts = self.volume("etc"), self.volume("scripts")
        names = self.names | {"/etc/unremember": etc, KAFKA_DATA: self.volume("kafka")}
        for file in ("kafka.sh", "kafka.properties"):
            text = replaced((TOP / "deploy/compose" / file).read_text(), names)
            (etc / file).write_text(edit(text) if file == "kafka.properties" else text)
        java = f"{self.installed.java} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx512m -cp '{self.installed.jars}/*'"
        for script, main in {
            "kafka-storage.sh": "kafka.tools.StorageTool",
            "kafka-server-start.sh": "kafka.Kafka",
        }.items():
            (scripts / script).write_text(f'#!/bin/sh\nexec {java} {main} "$@"\n')
            (scripts / script).chmod(0o700)
        own = {"PATH": f"{scripts}:{os.environ['PATH']}", "TMPDIR": str(self.folder)}
        self.start("kafka", [replaced(word, names) for word in command], variables | own)
        self.until("kafka", lambda: "Kafka Server started" in (self.folder / "kafka.log").read_text())

    def postgres(self, options, variables, script):
        """As the image does: create a cluster for the user `postgres`, and run the first script with psql."""
        programs, data, secret = self.installed.postgres, self.volume("postgres"), self.folder / "password"
        way = choose_way(self.folder, programs / "postgres")
        way.hand_over(data)
        secret.write_text(variables["POSTGRES_PASSWORD"])
        output(*way.wrapper, programs / "initdb", "-NU", "postgres", "-A", "scram-sha-256", "--pwfile", secret, data)
        where = ["-D", str(data), "-h", "127.0.0.1", "-p", str(self.port("postgres")), "-k", ""]
        self.start("postgres", [*way.wrapper, str(programs / "postgres"), *where, *options], {})
        self.callback(self.processes["postgres"].send_signal, signal.SIGINT)  # The image's STOPSIGNAL.
        dsn = f"postgresql://postgres:{variables['POSTGRES_PASSWORD']}@{self.names['postgres:5432']}/postgres"

        def answers():
            with suppress(psycopg.OperationalError), psycopg.connect(dsn):
                return True

        self.until("postgres", answers)
        output(programs / "psql", "-v", "ON_ERROR_STOP=1", dsn, input=script, env=os.environ | variables)

    def command(self, name, arguments, variables, mounts):
        """The line and the variables of one of our containers. What it does not mount, it cannot reach."""
        names = self.names | dict.fromkeys((KEYS, VAULT, KAFKA_DATA), f"{os.devnull}/unmounted") | mounts
        given = image_variables() | {"UNREMEMBER_PORT": "8080", "HOME": f"{os.devnull}/home"} | variables
        own = {key: str(self.port(name)) if text == "8080" else replaced(text, names) for key, text in given.items()}
        return [str(Path(sys.executable).with_name("unremember")), *arguments], own

    def run(self, *container):
        line, variables = self.command(*container)
        return output(*line, env=os.environ | variables)

    def serve(self, containers):
        for container in containers:
            self.start(container[0], *self.command(*container))
        for name, *_ in containers:
            self.until(name, lambda name=name: status_of(f"{self.url(name)}/readyz") == 200)
            assert status_of(f"{self.url(name)}/healthz") == status_of(f"{self.url(name)}/metrics") == 200
