"""`policy check`, `policy apply`, `policy show` and `policy history`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unremember.cli.access import client
from unremember.cli.commands import GOVERNANCE, group
from unremember.cli.commands.daily import DryRun
from unremember.cli.commands.keys import Tenant
from unremember.cli.output import Json, Yes, confirm, console, print_json, print_table
from unremember.model.counting import counted
from unremember.model.durations import MICROSECOND, SECOND, describe_duration
from unremember.model.errors import Refused
from unremember.model.reasons import Reason

if TYPE_CHECKING:
    from unremember.model.results import PolicyChange
    from unremember.rules.policy import Policies, Terms
    from unremember.rules.policy_check import Report, Row

PANEL = GOVERNANCE
File = Annotated[Path, typer.Argument(help="A policy file.", exists=True, dir_okay=False)]


def register(app: typer.Typer) -> None:
    group(app, PANEL, "policy", "Check, apply and show retention policies.", check, apply, show, history)


def apply(
    file: File,
    tenant: Annotated[
        str | None,
        typer.Option(help="By default, your own; from the operator, all that have no policies of their own."),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Put a policy file in force. If it would destroy memories at once or within a week, it asks first."""
    with _located(file, " The current policies stay in force."):
        text, _ = _read(file)
    memory = client()
    try:
        change = memory.apply_policy(text, tenant=tenant, confirm=yes, dry_run=dry_run)
    except Refused as refusal:
        if refusal.reason is not Reason.NEEDS_CONFIRMATION:
            raise
        preview = memory.apply_policy(text, tenant=tenant, dry_run=True)
        confirm(f"{_harm(preview, 'would destroy')} Apply it?", yes=False)
        change = memory.apply_policy(text, tenant=tenant, confirm=True)
    if json:
        print_json(change)
        return
    where = change.tenants[0] if len(change.tenants) == 1 else f"{len(change.tenants):,} tenants"
    version = f" as version {change.version}" if change.version else ""
    console.print(f"In force for {where}{version}." if change.applied else f"Preview for {where}. Nothing changed.")
    console.print(_harm(change, "destroys" if change.applied else "would destroy"))
    console.print(f"New terms for existing memories: {change.redated:,}.")


def show(
    version: Annotated[int | None, typer.Argument(help="By default, the one in force.")] = None,
    tenant: Tenant = None,
    json: Json = False,
) -> None:
    """Print a tenant's policy file, ready to be edited and applied."""
    found = next((each for each in client().policies(tenant=tenant) if version in (None, each.version)), None)
    if found is None:
        raise Refused(Reason.NOT_FOUND, "There is no such version or tenant. See `unremember policy history`.")
    print_json(found) if json else print(found.text, end="")


def history(tenant: Tenant = None, json: Json = False) -> None:
    """List the versions of a tenant's policies, newest first."""
    versions = client().policies(tenant=tenant)
    if json:
        print_json(versions)
        return
    rows = [(v.version, f"{v.applied_at:%Y-%m-%d %H:%M}", v.initiator, "own" if v.own else "default") for v in versions]
    print_table(("version", "applied, UTC", "by", "kind"), rows, empty="There is no such tenant.")


def check(file: File, json: Json = False) -> None:
    """Show what each agent, type and kind of personal data would get, and point out gaps. It needs no stack."""
    from unremember.rules import policy_check

    with _located(file):
        _, policies = _read(file)
        report = policy_check.check(policies)
    if json:
        print_json({"rows": [_fields(row) for row in report.rows], "gaps": [gap._asdict() for gap in report.gaps]})
        return
    _print_rows(report)
    console.print(f"\n{file} is valid. Policies: {len(policies.policies)}. Gaps: {len(report.gaps) or 'none'}.")
    for gap in report.gaps:
        console.print(f"\n- {gap.message}")


def _read(file: Path) -> tuple[str, "Policies"]:
    from unremember.rules.policy_file import parse_policies

    text = file.read_text(encoding="utf-8-sig")
    return text, parse_policies(text)


@contextmanager
def _located(file: Path, outcome: str = "") -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{file}, line {line}: this is not UTF-8. Save the file as UTF-8.{outcome}") from None
    except ValueError as error:
        raise ValueError(f"{file}, {error}{outcome}") from None


def _harm(change: "PolicyChange", verb: str) -> str:
    return f"It {verb} {counted(change.expire_now)} at once, and {change.expire_soon:,} more within a week."


def _fields(row: "Row") -> dict[str, Any]:
    case, terms = row
    return {
        "agent": case.agent,
        "type": case.type,
        "purpose": case.purpose or None,
        "has_subject": case.has_subject,
        "pii_categories": sorted(case.categories),
        "policy_ids": terms.policy_ids,
        "retention_seconds": terms.retention / SECOND,
        "purge_strategy": terms.strategy,
        "legal_basis": terms.legal_basis,
        "archive_seconds": terms.archive_for / SECOND,
        "keep_at_least_seconds": terms.keep_at_least / SECOND,
        "review_seconds": terms.review_every and terms.review_every / SECOND,
        "refuse_pii": sorted(terms.refuse),
        "redact_pii": sorted(terms.redact),
    }


def _print_rows(report: "Report") -> None:
    """One table for each agent and purpose, in which types with the same outcome share a row."""
    from unremember.rules.policy import TYPES
    from unremember.rules.policy_check import describe_holding

    tables: dict[str, dict[tuple[str, str, str], list[str]]] = {}
    for case, terms in report.rows:
        title = (case.agent or "Any other agent, or none") + (f", for {case.purpose}" if case.purpose else "")
        outcome = (describe_holding(case), terms.policy_ids[0] if terms.policy_ids else "(default)", _words(terms))
        tables.setdefault(title, {}).setdefault(outcome, []).append(case.type)
    for title, outcomes in tables.items():
        console.print(f"\n{title}", style="bold underline")
        rows = [
            (holding, "all" if len(types) == len(TYPES) else ", ".join(types), winner, words)
            for (holding, winner, words), types in outcomes.items()
        ]
        print_table(("personal data", "types", "policy", "gets"), rows, empty="")


def _words(terms: "Terms") -> str:
    lengths = {"archived for": terms.archive_for, "kept at least": terms.keep_at_least}
    lengths["review every"] = terms.review_every or 0
    words = [describe_duration(terms.retention * MICROSECOND), terms.strategy]
    words += [f"{name} {describe_duration(length * MICROSECOND)}" for name, length in lengths.items() if length]
    lists = {"refuses": terms.refuse - {"SECRET"}, "redacts": terms.redact}
    words += [f"{verb} {' '.join(sorted(categories))}" for verb, categories in lists.items() if categories]
    if "SECRET" not in terms.refuse | terms.redact:
        words.append("allows secrets")
    return ", ".join(words)
