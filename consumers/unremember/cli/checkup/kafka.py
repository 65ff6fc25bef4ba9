"""Checks of Kafka: the connection, the topics, who may do what, and the queues."""

from collections.abc import Iterator

from unremember.cli.checkup.findings import Finding, fail, ok, restart, warn
from unremember.log import inspection, provision, pulse
from unremember.log.appender import Appender
from unremember.log.offsets import Offsets
from unremember.model.errors import Misconfigured, Unavailable
from unremember.model.settings import Settings

_LOCAL = ("localhost", "127.0.0.1", "[::1]")
_PATIENCE = 8


def connection(settings: Settings) -> Iterator[Finding]:
    try:
        count = inspection.brokers(settings)
    except Unavailable:
        yield fail(
            f"Kafka does not answer at {settings.kafka}.",
            "Start it (`unremember up`), or check UNREMEMBER_KAFKA, and security.protocol in UNREMEMBER_KAFKA_OPTIONS.",
        )
        return
    yield ok(f"{count} broker{'s' * (count > 1)} at {settings.kafka}.")
    local = all(server.strip().rpartition(":")[0] in _LOCAL for server in settings.kafka.split(","))
    if not local and not settings.kafka_options.get("security.protocol", "").lower().endswith("ssl"):
        yield warn("Memories go to Kafka unencrypted.", "Set security.protocol to SASL_SSL, or keep it on one host.")


def topics(settings: Settings) -> Iterator[Finding]:
    try:
        provision.check_topics(settings)
    except Misconfigured as error:
        if not (faults := str(error).splitlines()[1:]):
            raise
        for fault in faults:
            wrong, _, mend = fault.partition(". ")
            yield fail(f"{wrong}.", mend)
    else:
        yield ok("All exist, and no setting of theirs can lose a record.")


def acls(settings: Settings) -> Iterator[Finding]:
    try:
        access = inspection.access(settings)
    except Misconfigured:
        yield warn("This principal may not see the ACLs.", "Run `doctor` as the principal that ran `init`.")
        return
    if access is None:
        yield warn(
            "Kafka enforces no ACLs, so any client can read the memories and trim the audit topic.",
            "Turn on the broker's authorizer, give each process a principal, and run `unremember init --grant`.",
        )
        return
    findings = [
        fail(f"User:{role} lacks rights that it needs.", "Run `unremember init --grant`.") for role in access.lacking
    ]
    if access.ungranted:
        mend = "Run `unremember init --grant`, unless your principals have other names and the same rights."
        findings.append(warn("No principal is named after a role, so their rights were not compared.", mend))
    remove = "Remove that right with `kafka-acls.sh --remove`, unless only an operator has the principal."
    if access.audit_destroyers:
        findings.append(warn(f"{', '.join(access.audit_destroyers)} can trim or reconfigure the audit topic.", remove))
    if len(access.audit_writers) > 1 or "User:*" in access.audit_writers:
        writers = ", ".join(access.audit_writers)
        findings.append(warn(f"{writers} can write to the audit topic, and only the gate should.", remove))
    yield from findings or [ok("Each role has its rights, and no ACL lets anybody trim the audit topic.")]


def lag(settings: Settings) -> Iterator[Finding]:
    offsets = Offsets(settings)
    with Appender(settings) as appender:
        silent = pulse.silent(offsets, appender, _PATIENCE)
    for worker, topic in pulse.QUEUES.items():
        waiting = sum(
            max(0, end - start) for end, start in zip(offsets.ends(topic), offsets.starts(topic), strict=True)
        )
        found = f"{waiting:,} records wait in `{topic.name}`"
        more = f"Run more of `unremember worker --only {worker}`, up to {settings.partitions}, or slow the writers."
        if worker in silent:
            yield fail(f"The {worker} left a partition untouched for {_PATIENCE} s, and {found}.", restart(worker))
        elif waiting >= settings.backlog_limit:
            yield fail(f"New writes are refused: {found}.", more)
        elif waiting >= settings.backlog_limit // 10 + 100:
            yield warn(f"The {worker} is behind: {found}.", more)
        else:
            yield ok(f"The {worker} works through every partition, and {found}.")
