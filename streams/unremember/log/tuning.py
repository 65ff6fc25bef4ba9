"""Reads and changes topics' own settings, and finds the topics of shared state."""

from collections.abc import Collection, Iterable, Mapping

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, ConfigSource, ResourceType

from unremember.events import topics
from unremember.log.provision import TIMEOUT, administering
from unremember.model.settings import Settings

# By topic, without the deployment's prefix, and setting. None leaves it to the broker's default.
Overrides = Mapping[tuple[str, str], str | None]


def sharing_tenants(settings: Settings) -> list[str]:
    start = settings.topic_prefix + topics.SHARED_PREFIX
    with administering(settings) as admin:
        names = admin.list_topics(timeout=TIMEOUT).topics
    return sorted(name.removeprefix(start) for name in names if name.startswith(start))


def most_replicas(settings: Settings) -> int:
    with administering(settings) as admin:
        listed = admin.list_topics(timeout=TIMEOUT).topics
    ours = (topic for name, topic in listed.items() if name.startswith(settings.topic_prefix))
    return max((len(each.replicas) for topic in ours for each in topic.partitions.values()), default=1)


def overrides(settings: Settings, names: Iterable[str], wanted: Collection[str]) -> Overrides:
    resources = [ConfigResource(ResourceType.TOPIC, settings.topic_prefix + name) for name in names]
    found: dict[tuple[str, str], str | None] = {}
    with administering(settings) as admin:
        for resource, answer in admin.describe_configs(resources, request_timeout=TIMEOUT).items():
            entries = answer.result()
            for setting in wanted:
                entry = entries.get(setting)
                own = entry is not None and ConfigSource(entry.source) is ConfigSource.DYNAMIC_TOPIC_CONFIG
                found[resource.name.removeprefix(settings.topic_prefix), setting] = entry.value if own else None
    return found


def override(settings: Settings, changes: Overrides) -> None:
    """Raises Misconfigured if Kafka declines any. Brokers apply them a moment after this returns."""
    resources: dict[str, ConfigResource] = {}
    for (name, setting), value in changes.items():
        how = AlterConfigOpType.DELETE if value is None else AlterConfigOpType.SET
        resource = resources.setdefault(name, ConfigResource(ResourceType.TOPIC, settings.topic_prefix + name))
        resource.add_incremental_config(ConfigEntry(setting, value, incremental_operation=how))
    if resources:
        with administering(settings) as admin:
            answers = admin.incremental_alter_configs(list(resources.values()), request_timeout=TIMEOUT)
            # All are awaited before any failure is raised, so that none lands after it has been undone.
            for failure in [answer.exception() for answer in answers.values()]:
                if failure is not None:
                    raise failure
