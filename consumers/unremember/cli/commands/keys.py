"""`key create`, `key revoke` and `key list`."""

from typing import Annotated, Literal

import typer
from typer import Option

from unremember.cli.access import client, given
from unremember.cli.commands import GOVERNANCE, group
from unremember.cli.output import Json, console, errors, print_json, print_table
from unremember.model.vocabulary import Origin, Role

PANEL = GOVERNANCE
Tenant = Annotated[str | None, Option(help="By default, your own. Only the operator may name another.")]


def register(app: typer.Typer) -> None:
    group(app, PANEL, "key", "Create, list and revoke credentials.", create, revoke, list_)


def create(
    tenant: Tenant = None,
    role: Annotated[Role, Option(help="What it may do.")] = "agent",
    label: Annotated[str | None, Option(help="Stands in the audit trail, so never a customer's name.")] = None,
    agent: Annotated[str | None, Option(help="Bind every write and read to this agent name.")] = None,
    subject: Annotated[list[str] | None, Option(help="Limit it to this person. May be repeated.")] = None,
    purpose: Annotated[list[str] | None, Option(help="Limit it to this purpose. May be repeated.")] = None,
    origin: Annotated[Origin | None, Option(help="The highest origin that it may claim.")] = None,
    access: Annotated[Literal["read", "write", "both"], Option()] = "both",
    all_subjects: Annotated[bool, Option("--all-subjects", help="It may read across people in one call.")] = False,
    json: Json = False,
) -> None:
    """Create a credential, and with the first one its tenant. The token is shown once."""
    limits = given(label=label, agent=agent, subjects=subject, purposes=purpose, origin=origin)
    key = client().create_key(tenant=tenant, role=role, access=access, all_subjects=all_subjects, **limits)
    if json:
        print_json(key)
    else:
        errors.print(f"Key {key.id}: {key.role} in the tenant {key.tenant}. Its token is shown only now.")
        console.print(key.token, soft_wrap=True)


def revoke(
    id: Annotated[str, typer.Argument(help="The key's id, or its token.")], tenant: Tenant = None, json: Json = False
) -> None:
    """Revoke a credential. It stops at once, and so do its queued writes."""
    from unremember.model.tokens import Token

    if "." in id:
        token = Token.parse(id)
        id, tenant = token.credential, token.tenant
    key = client().revoke_key(id, tenant=tenant)
    print_json(key) if json else console.print(f"Key {key.id} is revoked.")


def list_(tenant: Tenant = None, json: Json = False) -> None:
    """List a tenant's credentials."""
    keys = client().keys(tenant=tenant)
    if json:
        print_json(keys)
        return
    rows = [
        (k.id, k.role, k.label, k.agent, k.access, f"{k.created_at:%Y-%m-%d}", k.revoked_at and "revoked") for k in keys
    ]
    print_table(("id", "role", "label", "agent", "access", "created", ""), rows, empty="This tenant has no keys.")
