"""A whole Unremember on this machine, with all its data in one folder."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import urllib3
from filelock import FileLock
from pydantic import ValidationError

from unremember.local import broker, database
from unremember.local.files import make_home, write_private
from unremember.local.install import Progress, install
from unremember.local.processes import SUPERVISOR, Program
from unremember.local.record import FILE, LOOPBACK, Record
from unremember.local.supervision import PATIENCE, Supervision, run_to_end
from unremember.local.unprivileged import choose_way
from unremember.log.access import ADMIN, grant
from unremember.log.provision import create_topics
from unremember.model.errors import Misconfigured
from unremember.model.home import CONNECTION_FILE, cache_folder
from unremember.model.keyring import Keyring
from unremember.model.settings import Settings, faults_of

SERVICES = ("kafka", "postgres")
WORKERS = ("tagger", "gate", "janitor")
PROCESSES = (*SERVICES, *WORKERS, "gateway", SUPERVISOR)
POLICY_FILE = "retention_policies.yaml"

_CLI = [sys.executable, "-m", "unremember.cli"]


@dataclass(frozen=True)
class Status:
    running: bool  # Supervised, with every process that it should have.
    url: str
    kafka: str
    postgres: str
    pids: dict[str, int]  # Only of processes that are alive.


class LocalStack:
    """The stack in `home`. Any number of these, in any process, can control the same one."""

    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().resolve()
        self._supervision = Supervision(self.home)

    @property
    def exists(self) -> bool:
        """Whether a stack was ever started here. It need not be running."""
        return (self.home / FILE).exists()

    def up(
        self, *, services_only: bool = False, env: Mapping[str, str] | None = None, progress: Progress = lambda _: None
    ) -> Status:
        """Install, create and start whatever is missing, and return once it answers.

        UNREMEMBER_* settings come from the caller's environment and `env`, and are kept for later starts. If a stack
        that was down fails to start, it is down again afterwards.
        """
        make_home(self.home)
        with self._turn():
            was_running = SUPERVISOR in self._supervision.pids()
            try:
                self._supervision.launch()
                self._record_settings({**os.environ, **(env or {})})
                with ThreadPoolExecutor(1) as pool:
                    models = None if services_only else pool.submit(self._install_models, progress)
                    self._run_services(progress)
                    self._provision()
                    if models:
                        models.result()
                        self._run_product(env or {}, progress)
                        self.wait_ready()
            except BaseException:
                if not was_running:
                    self._supervision.end()
                raise
        return self.status()

    def down(self) -> None:
        """Stop every process. The data stays."""
        if (self.home / "run").exists():
            with self._turn():
                self._supervision.end()

    def status(self) -> Status:
        record, pids = Record.load(self.home), self._supervision.pids()
        wanted = self._supervision.wanted()
        running = bool(wanted) and pids.keys() >= {SUPERVISOR, *wanted}
        ordered = {name: pids[name] for name in PROCESSES if name in pids}
        return Status(running, _url(record), record.address("kafka"), database.dsn(record), ordered)

    def environment(self, role: str = ADMIN) -> dict[str, str]:
        """The UNREMEMBER_* variables with which a process uses this stack under a role's Kafka principal."""
        return self._environment(Record.load(self.home), role)

    def settings(self, role: str = ADMIN) -> Settings:
        """What a process with `environment(role)` would read, whatever this one's environment holds."""
        return _settings(self.environment(role))

    def next_settings(self) -> Settings:
        """What `up` would run with, given this process's environment. Nothing is recorded, and no stack need exist."""
        record = Record.load(self.home) if self.exists else Record.new()
        record.remember(os.environ)
        record.ports = record.ports or dict.fromkeys((*SERVICES, "gateway"), 1)
        return _settings(self._environment(record, ADMIN))

    @contextmanager
    def maintenance(self, progress: Progress = lambda _: None) -> Iterator[tuple[Settings, Callable[[], None]]]:
        """Kafka and Postgres run in the block, which gets a function that stops the rest.

        Afterwards everything runs; or, if the block fails, what ran before.
        """
        was_running = SUPERVISOR in self._supervision.pids()
        stopped: list[str] = []

        def stop_the_rest() -> None:
            for name in sorted(self._supervision.wanted() - set(SERVICES), key=PROCESSES.index, reverse=True):
                stopped.append(name)
                self.stop(name)

        self.up(services_only=True, progress=progress)
        try:
            yield self.settings(), stop_the_rest
        except BaseException:
            for name in stopped:
                self.start(name)
            if not was_running:
                self.down()
            raise
        self.up(progress=progress)

    def stop(self, name: str) -> None:
        """End one process gracefully. It stays stopped until `start` or `up`."""
        with self._turn():
            self._supervision.set_stopped(name, True)

    def start(self, name: str) -> None:
        """Start a stopped process. It need not answer yet: see `wait_ready`."""
        with self._turn():
            self._supervision.set_stopped(name, False)

    def restart(self, name: str) -> None:
        self.stop(name)
        self.start(name)

    def wait_ready(self, timeout: float = PATIENCE) -> None:
        """Wait until each process that was not stopped runs and answers."""
        record, wanted = Record.load(self.home), self._supervision.wanted()
        self._wait_for_services(timeout)
        # The gateway calls itself ready only if the others are.
        whole = wanted >= {*WORKERS, "gateway"} and self._services() == set(SERVICES)
        path = "gateway" in wanted and _url(record) + ("/readyz/writes" if whole else "/healthz")
        self._supervision.wait_for(wanted, lambda: not path or _answers(path, ready=whole), timeout)

    def _turn(self) -> FileLock:
        return FileLock(self.home / "run/control.lock")

    def _record_settings(self, variables: Mapping[str, str]) -> None:
        keyring = self.home / "keyring.json"
        if not self.exists and (broker.data_folder(self.home).exists() or (self.home / "postgres").exists()):
            raise Misconfigured(
                f"{self.home} holds a database or a broker's files, but no {FILE}. Nothing was changed."
            )
        # Never for a stack that exists: its data would be useless under another key.
        if not self.exists and not keyring.exists():
            Keyring.generate().save(keyring)
        token = Keyring.load(keyring).root_token().text
        record = Record.load(self.home) if self.exists else Record.new()
        record.remember(variables)
        _settings(record.variables)
        record.choose_ports(running=self._supervision.wanted() | self._services())
        record.save(self.home)
        write_private(self.home / CONNECTION_FILE, json.dumps({"url": _url(record), "token": token}).encode())

    def _environment(self, record: Record, role: str) -> dict[str, str]:
        policies = self.home / POLICY_FILE
        return {
            "UNREMEMBER_VAULT": str(self.home / "vault"),
            "UNREMEMBER_CACHE": str(cache_folder()),
            **({"UNREMEMBER_POLICY_FILE": str(policies)} if policies.exists() else {}),
            **record.variables,
            "UNREMEMBER_HOME": str(self.home),
            "UNREMEMBER_KEYRING": str(self.home / "keyring.json"),
            "UNREMEMBER_KAFKA": record.address("kafka"),
            "UNREMEMBER_KAFKA_OPTIONS": json.dumps(broker.client_options(record, role)),
            "UNREMEMBER_KAFKA_FILES": str(broker.data_folder(self.home)),
            "UNREMEMBER_POSTGRES": database.dsn(record),
            "UNREMEMBER_HOST": LOOPBACK,
            "UNREMEMBER_PORT": str(record.ports["gateway"]),
        }

    def _services(self) -> set[str]:
        """The services that are meant to be running."""
        return self._supervision.wanted() & set(SERVICES)

    def _run_services(self, progress: Progress) -> None:
        record, installed = Record.load(self.home), install(self.settings().cache, progress)
        way = choose_way(self.home, installed.postgres / "postgres")
        progress("Starting Kafka and Postgres")
        with ThreadPoolExecutor(1) as pool:
            postgres = pool.submit(database.prepare, self.home, record, installed, way)
            self._supervision.run({"kafka": broker.prepare(self.home, record, installed)})
            self._supervision.run({"postgres": postgres.result()})

    def _wait_for_services(self, timeout: float = PATIENCE) -> None:
        record, settings = Record.load(self.home), self.settings()
        checks = {"postgres": lambda: database.answers(record), "kafka": lambda: broker.answers(record, settings)}
        for name in sorted(self._services(), reverse=True):
            self._supervision.wait_for(self._supervision.wanted() & {name}, checks[name], timeout)

    def _provision(self) -> None:
        self._wait_for_services()
        database.create_database(Record.load(self.home))
        create_topics(self.settings())
        grant(self.settings())

    def _install_models(self, progress: Progress) -> None:
        from unremember.engine.reading import install_models

        progress("Checking the language models, which are downloaded once")
        install_models(self.settings())

    def _run_product(self, env: Mapping[str, str], progress: Progress) -> None:
        record = Record.load(self.home)
        if not record.has_run:
            if not (self.home / POLICY_FILE).exists():
                write_private(self.home / POLICY_FILE, self._policies_in_force().encode())
            record.has_run = True
            record.save(self.home)
        others = {name: value for name, value in env.items() if not name.startswith("UNREMEMBER_")}
        progress("Starting the tagger, the gate, the janitor and the gateway")
        run_to_end(self.home, "init", [*_CLI, "init"], others | self.environment())
        commands = {name: [*_CLI, "worker", "--only", name] for name in WORKERS} | {"gateway": [*_CLI, "serve"]}
        self._supervision.run({name: Program(line, others | self.environment(name)) for name, line in commands.items()})

    def _policies_in_force(self) -> str:
        """The janitor applies this file, so after a restore the starter's text would undo the restored policies."""
        from unremember.engine.founding import default_policies

        return default_policies(self.settings())


def _url(record: Record) -> str:
    return f"http://{record.address('gateway')}"


def _answers(url: str, *, ready: bool) -> bool:
    try:
        with urllib3.PoolManager() as http:
            return http.request("GET", url, retries=False, timeout=5).status == 200 or not ready
    except urllib3.exceptions.HTTPError:
        return False


def _settings(variables: Mapping[str, str]) -> Settings:
    values = {name: field.get_default(call_default_factory=True) for name, field in Settings.model_fields.items()}
    for name in values:
        if (text := variables.get(f"UNREMEMBER_{name.upper()}")) is not None:
            values[name] = json.loads(text) if name == "kafka_options" else text
    try:
        settings = Settings(**values)
    except ValidationError as error:
        raise Misconfigured(f"{faults_of(error)}. The stack's settings were not changed.") from None
    # Pydantic merges a dictionary with the one in this process's environment.
    return settings.model_copy(update={"kafka_options": values["kafka_options"]})
