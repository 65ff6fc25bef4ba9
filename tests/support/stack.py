"""Stacks for tests: the local one, and the same with Kafka and Postgres in containers."""

import shlex
from contextlib import contextmanager
from pathlib import Path

from unremember.local import broker, database
from unremember.local.record import LOOPBACK, Record
from unremember.local.stack import LocalStack

KAFKA_IMAGE = "apache/kafka:4.3.2"
POSTGRES_IMAGE = "pgvector/pgvector:0.8.1-pg18"


@contextmanager
def started(stack, **options):
    """The stack, up; and down afterwards, whatever happened."""
    try:
        stack.up(**options)
        yield stack
    finally:
        stack.down()


class ContainerStack(LocalStack):
    """Kafka and Postgres run under testcontainers, with the local stack's settings and principals.

    Unremember's own processes run on this machine under the usual supervisor. The services have no pid in `status`,
    their files cannot be read, and `down` discards their data.
    """

    def __init__(self, home):
        super().__init__(home)
        self._containers = {}
        self._stopped = set()

    def down(self):
        super().down()
        self._stopped.clear()
        while self._containers:
            self._containers.popitem()[1].stop()

    def stop(self, name):
        if name in self._containers:
            self._containers[name].get_wrapped_container().stop()
            self._stopped.add(name)
        else:
            super().stop(name)

    def start(self, name):
        if name in self._containers:
            self._containers[name].get_wrapped_container().start()
            self._stopped.discard(name)
        else:
            super().start(name)

    def _services(self):
        return self._containers.keys() - self._stopped

    def _environment(self, record, role):
        variables = super()._environment(record, role)
        del variables["UNREMEMBER_KAFKA_FILES"]
        return variables

    def _run_services(self, progress):
        record = Record.load(self.home)
        for name, describe in {"kafka": _kafka, "postgres": _postgres}.items():
            if name not in self._containers:
                progress(f"Starting {name} in a container")
                self._containers[name] = describe(record).start()
            elif name in self._stopped:
                self.start(name)


def _kafka_script(record):
    """Formats and starts the broker. The image's own script cannot add SCRAM users."""
    programs, file = "/opt/kafka/bin", "/tmp/unremember.properties"
    properties = broker.properties(record, Path("/tmp/unremember-data"), bind="0.0.0.0")
    storage = [f"{programs}/kafka-storage.sh", *broker.format_arguments(record, file), "--ignore-formatted"]
    write = f"printf %s {shlex.quote(properties)} > {file}"
    return f"{write} && {shlex.join(storage)} && exec {programs}/kafka-server-start.sh {file}"


def _container(image, inside, outside):
    from testcontainers.core.container import DockerContainer

    # A fixed port, because the broker has to advertise it, and because it must survive a restart.
    container = DockerContainer(image)
    container.ports[f"{inside}/tcp"] = (LOOPBACK, outside)  # `with_bind_ports` would listen on every interface.
    return container


def _kafka(record):
    # Not testcontainers' KafkaContainer, which expects Confluent's image.
    port = record.ports["kafka"]
    return _container(KAFKA_IMAGE, port, port).with_command(["sh", "-c", _kafka_script(record)])


def _postgres(record):
    return (
        _container(POSTGRES_IMAGE, 5432, record.ports["postgres"])
        .with_env("POSTGRES_USER", database.NAME)
        .with_env("POSTGRES_PASSWORD", record.passwords["postgres"])
        .with_env("POSTGRES_INITDB_ARGS", " ".join(database.INITDB_OPTIONS))
        .with_command(["postgres", *database.options()])
    )


@contextmanager
def without(stack, *names):
    """The stack with these processes stopped, and whole again afterwards."""
    try:
        for name in names:
            stack.stop(name)
        yield
    finally:
        for name in names:
            stack.start(name)
        stack.wait_ready()
