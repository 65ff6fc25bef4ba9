"""One Apache Kafka node, broker and controller at once, with a password for each role."""

import json
import shutil
import socket
from pathlib import Path

from unremember.local.files import write_private
from unremember.local.install import Installed
from unremember.local.processes import Program
from unremember.local.record import LOOPBACK, Record
from unremember.local.supervision import run_to_end
from unremember.log.access import ADMIN, ROLES
from unremember.log.provision import MAX_MESSAGE_BYTES, administering
from unremember.model.errors import Unavailable
from unremember.model.settings import Settings

MECHANISM = "SCRAM-SHA-256"

_JVM = [
    # A small heap with a small young generation: pauses are short, and no collector thread competes for a core.
    *("-Xms160m", "-Xmx512m", "-Xmn64m", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError"),
    # Only the quick compiler, and early, so that the first requests are about as fast as later ones.
    *("-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=0.5"),
    *("-XX:-UsePerfData", "-Djava.awt.headless=true", "-Djava.net.preferIPv4Stack=true"),
    *("--sun-misc-unsafe-memory-access=allow", "--enable-native-access=ALL-UNNAMED"),
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ssXXX",
]

_FIXED = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "CLIENT",
    "listener.security.protocol.map": "CLIENT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
    "sasl.enabled.mechanisms": MECHANISM,
    "sasl.mechanism.inter.broker.protocol": MECHANISM,
    # SCRAM passwords live in the controller's own log, so it cannot use them to start.
    "sasl.mechanism.controller.protocol": "PLAIN",
    "listener.name.controller.sasl.enabled.mechanisms": "PLAIN",
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": f"User:{ADMIN}",
    "auto.create.topics.enable": "false",
    "message.max.bytes": MAX_MESSAGE_BYTES,
    # Also for the internal topics, which say whether a transaction was committed.
    "log.flush.interval.messages": 1,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "offsets.retention.minutes": 10 * 365 * 24 * 60,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.max.timeout.ms": 15 * 60 * 1000,
    # This costs a round trip for each topic of a step, to stop a late write from joining no transaction. A gate
    # aborts only once all its records have arrived, and after any other failure it is fenced.
    "transaction.partition.verification.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    # A killed broker cannot register again until its old session has run out.
    "broker.session.timeout.ms": 4000,
    "broker.heartbeat.interval.ms": 500,
    "metadata.max.idle.interval.ms": 0,
    # A scrub waits for these.
    "log.initial.task.delay.ms": 1000,
    "log.retention.check.interval.ms": 1000,
    "log.cleaner.backoff.ms": 1000,
    # Also how often the broker looks for deleted topics, so 0 would spin. Our topics set their own delay to 0.
    "log.segment.delete.delay.ms": 1000,
    "log.cleaner.dedupe.buffer.size": 16 * 1024 * 1024,
    "log.segment.bytes": 128 * 1024 * 1024,
    "log.index.size.max.bytes": 1024 * 1024,
    "num.network.threads": 2,
    "num.io.threads": 4,
    "background.threads": 2,
    "group.coordinator.threads": 1,
}


def data_folder(home: Path) -> Path:
    return home / "kafka"


def client_options(record: Record, role: str) -> dict[str, str]:
    if role not in ROLES:
        raise ValueError(f"There is no role {role!r}. The roles are: {', '.join(ROLES)}.")
    return {
        "security.protocol": "SASL_PLAINTEXT",
        "sasl.mechanism": MECHANISM,
        "sasl.username": role,
        "sasl.password": record.passwords[role],
    }


def properties(record: Record, data: Path, bind: str = LOOPBACK) -> str:
    password = record.passwords[ADMIN]
    login = f'required username="{ADMIN}" password="{password}"'
    values = _FIXED | {
        "log.dirs": data,
        "listeners": f"CLIENT://{bind}:{record.ports['kafka']},CONTROLLER://{record.address('controller')}",
        "advertised.listeners": f"CLIENT://{record.address('kafka')}",
        "controller.quorum.voters": f"1@{record.address('controller')}",
        f"listener.name.client.{MECHANISM.lower()}.sasl.jaas.config": (
            f"org.apache.kafka.common.security.scram.ScramLoginModule {login};"
        ),
        "listener.name.controller.plain.sasl.jaas.config": (
            f'org.apache.kafka.common.security.plain.PlainLoginModule {login} user_{ADMIN}="{password}";'
        ),
    }
    # Java reads this file as Latin-1, and understands JSON's escapes.
    return "".join(f"{key}={json.dumps(str(value))[1:-1]}\n" for key, value in values.items())


def format_arguments(record: Record, configuration: str) -> list[str]:
    users = [f"--add-scram={MECHANISM}=[name={role},password={record.passwords[role]}]" for role in ROLES]
    return ["format", "--cluster-id", record.cluster_id, "--config", configuration, *users]


def prepare(home: Path, record: Record, installed: Installed) -> Program:
    """Write the broker's settings and, the first time, its storage. The program runs in `home`."""
    java = [str(installed.java), *_JVM, "-Djava.io.tmpdir=run", "-cp", f"{installed.jars}/*"]
    # Relative, because Kafka would split the home's path at a comma.
    data, configuration = data_folder(home).relative_to(home), "run/kafka.properties"
    if not (home / data).exists():
        fresh = data.with_suffix(".new")
        shutil.rmtree(home / fresh, ignore_errors=True)
        (home / fresh).mkdir(0o700)
        write_private(home / configuration, properties(record, fresh).encode())
        # In a file, because any user can read a command line.
        arguments = home / "run/kafka.arguments"
        write_private(
            arguments, " ".join(["kafka.tools.StorageTool", *format_arguments(record, configuration)]).encode()
        )
        run_to_end(home, "kafka", [*java, f"@{arguments}"])
        arguments.unlink()
        (home / fresh).rename(home / data)
    write_private(home / configuration, properties(record, data).encode())
    return Program([*java, "kafka.Kafka", str(home / configuration)], service=True)


def answers(record: Record, settings: Settings) -> bool:
    try:
        socket.create_connection((LOOPBACK, record.ports["kafka"]), timeout=1).close()
        with administering(settings, timeout=1) as admin:
            cluster = admin.list_topics(timeout=1)
    except (OSError, Unavailable):
        return False
    partitions = [partition for topic in cluster.topics.values() for partition in topic.partitions.values()]
    return bool(cluster.brokers) and all(partition.leader >= 0 for partition in partitions)
