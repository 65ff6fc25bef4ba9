"""How a command reaches the deployment: through the gateway, or as its operator."""

import os
from typing import TYPE_CHECKING, Any

from unremember.model.errors import Misconfigured
from unremember.model.home import home_folder

if TYPE_CHECKING:
    from unremember.client import Memory
    from unremember.events.governance import Deployment
    from unremember.model.keyring import Keyring
    from unremember.model.settings import Settings


def client() -> "Memory":
    from unremember.client import Memory

    return Memory()


def given(**options: Any) -> dict[str, Any]:
    """The options that were typed."""
    return {name: value for name, value in options.items() if value is not None}


def operator_settings() -> "Settings":
    """The UNREMEMBER_* variables; or, where they name no Kafka, the local stack's settings."""
    from pydantic import ValidationError
    from pydantic_settings import SettingsError

    from unremember.model.settings import Settings, faults_of

    if "UNREMEMBER_KAFKA" not in os.environ:
        from unremember.local.stack import LocalStack

        if (stack := LocalStack(home_folder())).exists:
            return stack.settings()
    try:
        return Settings()
    except ValidationError as error:
        raise Misconfigured(faults_of(error)) from None
    except SettingsError:
        example = '{"security.protocol": "SASL_SSL"}'
        raise Misconfigured(f"UNREMEMBER_KAFKA_OPTIONS must be a JSON object, such as {example}.") from None


def opened() -> "tuple[Settings, Keyring, Deployment]":
    """A deployment whose topics are safe, and which belongs to this keyring."""
    from unremember.log.follower import checked_deployment
    from unremember.log.provision import check_topics
    from unremember.model.keyring import Keyring

    settings = operator_settings()
    keyring = Keyring.load(settings.keyring)
    check_topics(settings)
    return settings, keyring, checked_deployment(settings, keyring)
