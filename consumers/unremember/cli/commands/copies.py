"""`copy folder`, `copy list` and `copy retire`; and `kafka-user`, for those who read shared state from Kafka."""

import json as jsonlib
import shlex
import threading
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from unremember.cli.access import client, operator_settings
from unremember.cli.commands import GOVERNANCE, group
from unremember.cli.output import Json, Yes, confirm, console, errors, print_json, print_table

PANEL = GOVERNANCE
Tenant = Annotated[str, Option(help="Whose shared state it reads.")]


def register(app: typer.Typer) -> None:
    group(app, PANEL, "copy", "Managed copies: stores outside that follow the purges.", folder, list_, retire)
    group(app, PANEL, "kafka-user", "A tenant's own login to Kafka.", create, remove)


def folder(
    path: Path,
    subject: Annotated[str | None, Option(help="Whose memories. Without it, the shared ones.")] = None,
    purpose: Annotated[str | None, Option()] = None,
    name: Annotated[str | None, Option(help="How receipts name it. It stands in the audit trail.")] = None,
    once: Annotated[bool, Option("--once", help="Bring it up to date, then exit.")] = False,
    remove: Annotated[bool, Option("--remove", help="Delete the files that it wrote, and retire it.")] = False,
    json: Json = False,
) -> None:
    """Keep a folder of Markdown memory files up to date, until stopped."""
    from unremember.adapters.copies import MarkdownFolder
    from unremember.model.logs import start_logging

    start_logging()
    copy = MarkdownFolder(client(), path, subject=subject, purpose=purpose, name=name)
    copy.retire() if remove else copy.sync()
    said = "is retired, and its files are deleted" if remove else "is up to date. Receipts wait for it"
    print_json({"name": copy.name, "path": copy.path}) if json else console.print(f"The copy {copy.name} {said}.")
    if not (once or remove):
        with copy:
            threading.Event().wait()


def list_(json: Json = False) -> None:
    """List the managed copies."""
    copies = client().copies()
    rows = [(each.name, each.credential, f"{each.confirmed_at:%Y-%m-%d %H:%M}", each.deadline) for each in copies]
    columns = ("name", "key", "last confirmed", "deadline")
    print_json(copies) if json else print_table(columns, rows, empty="This tenant has no managed copies.")


def retire(name: Annotated[str, Argument(help="From `copy list`.")], yes: Yes = False, json: Json = False) -> None:
    """Declare that a copy holds nothing any more, so that receipts stop waiting for it. It deletes nothing."""
    confirm("Receipts will complete without this copy. Has it been emptied or destroyed?", yes=yes)
    copy = client().retire_copy(name)
    print_json(copy) if json else console.print(f"The copy {copy.name} is retired.")


def create(
    tenant: Tenant = "default",
    rights_only: Annotated[bool, Option("--rights-only", help="Your Kafka manages its logins itself.")] = False,
    json: Json = False,
) -> None:
    """Create a Kafka user that reads only shared.<tenant>, and appends writes. Run again, it changes the password."""
    from unremember.log import tenant_users
    from unremember.model.governing import InTenant

    InTenant.checked({"tenant": tenant})
    settings, user = operator_settings(), tenant_users.user_of(tenant)
    if rights_only:
        tenant_users.allow(settings, tenant)
        print_json({"user": user}) if json else console.print(f"The principal User:{user} has its rights.")
        return
    options = tenant_users.create(settings, tenant)
    if json:
        print_json({"kafka": settings.kafka, "kafka_options": options, "topic_prefix": settings.topic_prefix})
        return
    errors.print(f"The Kafka user {user}. Its password is shown only now.")
    variables = {
        "KAFKA": settings.kafka,
        "KAFKA_OPTIONS": jsonlib.dumps(options),
        "TOPIC_PREFIX": settings.topic_prefix,
    }
    print("\n".join(f"export UNREMEMBER_{name}={shlex.quote(value)}" for name, value in variables.items() if value))


def remove(tenant: Tenant, json: Json = False) -> None:
    """Remove a tenant's Kafka login."""
    from unremember.log import tenant_users

    tenant_users.remove(operator_settings(), tenant)
    print_json({"user": tenant_users.user_of(tenant)}) if json else console.print("The user can no longer log in.")
