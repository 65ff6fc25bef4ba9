"""How the `audit` commands reach a trail, and how they print what they find."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any

import typer

from unremember.auditor.findings import Tampered, Verified
from unremember.auditor.trail import Trail
from unremember.cli.access import operator_settings
from unremember.cli.output import console, errors, plain, print_json
from unremember.client.auditing import RemoteTrail
from unremember.client.connection import Connection
from unremember.model import notes
from unremember.model.keyring import DEFAULT_TENANT, Keyring


def public_key() -> str:
    if _by_gateway():
        with Connection() as connection:
            return RemoteTrail(connection).public_key()
    return notes.public_key_of(Keyring.load(operator_settings().keyring).signing_key)


@contextmanager
def trail_of(tenant: str | None) -> Iterator[Trail | RemoteTrail]:
    """Through the gateway where a URL or token is set. Otherwise straight from Kafka, as the operator."""
    if _by_gateway():
        with Connection() as connection:
            yield RemoteTrail(connection)
        return
    from unremember.engine.sending import Sender
    from unremember.log.follower import checked_deployment

    # The topics' settings are not checked: a trail must be readable most of all when someone has changed them.
    settings = operator_settings()
    keyring = Keyring.load(settings.keyring)
    checked_deployment(settings, keyring)
    with closing(Sender(settings, keyring)) as sender:
        yield Trail(settings, keyring, sender.send, tenant or DEFAULT_TENANT, "operator")


@contextmanager
def verdict(*, json: bool, after: str = "") -> Iterator[None]:
    """A file that does not verify ends the command with code 1."""
    try:
        yield
    except Tampered as found:
        if json:
            place = {"line": found.line, "first_entry": found.first, "last_entry": found.last}
            print_json({"verified": False, "reason": found.kind, "message": str(found), **place})
        errors.print(plain(f"NOT VERIFIED. {found} {after}".strip()), style="red", soft_wrap=True)
        raise typer.Exit(1) from None


def show_verified(found: Verified, *remarks: str, json: bool, **more: Any) -> None:
    if json:
        print_json({"verified": True, **asdict(found), **more})
    else:
        period = f"from {found.first_at[:19]} to {found.last_at[:19]} UTC".replace("T", " ", 2)
        show_good(f"{found.entries:,} entries of {found.tenant}, {period}.")
        extends = [f"It extends your checkpoint of {size:,} entries." for size in found.extends]
        for remark in (*extends, *remarks):
            console.print(plain(remark), soft_wrap=True)
    if not found.current:
        warn_not_current(f"The bundle ends at the last checkpoint, and leaves out {found.unsigned:,} unsigned entries.")


def show_good(what: str) -> None:
    console.print(plain(f"Verified: {what}"), style="green", soft_wrap=True)


def warn_not_current(consequence: str) -> None:
    cause = "The gate did not answer in time, as when Postgres is down, so the latest calls may be missing."
    errors.print(f"{cause} {consequence}".strip(), style="yellow", soft_wrap=True)


def show_entries(entries: list[dict[str, Any]]) -> None:
    width = max((len(each["action"]) for each in entries), default=0)
    for each in entries:  # A line each, however narrow the terminal: a folded id cannot be copied.
        head = f"{each['seq']:>6}  {str(each['at'])[:19]}Z  {each['action']:<{width}}  {each.get('initiator')}"
        console.print(plain(f"{head}: {_gist(each)}".removesuffix(": ")), soft_wrap=True)
    if not entries:
        console.print("No entry matches.")


def _gist(entry: dict[str, Any]) -> str:
    parts = [
        "reason" in entry and f"refused: {entry['reason']}",
        entry.get("detail"),
        entry.get("memory_id"),
        *(f"{name} {entry[name]}" for name in ("count", "agent", "case", "target") if name in entry),
        *entry.get("policy_ids", ()),
        entry.get("strategy"),
        *entry.get("pii_categories", ()),
    ]
    return ", ".join(part for part in parts if part)


def _by_gateway() -> bool:
    return bool(os.environ.get("UNREMEMBER_URL")) or "UNREMEMBER_TOKEN" in os.environ
