"""`unremember policy check`: what a policy file would do. It needs no running stack and changes nothing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from unremember.cli.commands import GOVERNANCE, group
from unremember.cli.output import Json, console, print_json, print_table
from unremember.model.durations import MICROSECOND, SECOND, describe_duration

if TYPE_CHECKING:
    from unremember.rules.policy import Terms
    from unremember.rules.policy_check import Report, Row

PANEL = GOVERNANCE


def register(app: typer.Typer) -> None:
    group(app, PANEL, "policy", "Check and apply retention policies.", check)


def check(
    file: Annotated[Path, typer.Argument(help="A policy file.", exists=True, dir_okay=False)], json: Json = False
) -> None:
    """Show what each agent, type and kind of personal data would get, and point out gaps."""
    from unremember.rules import policy_check
    from unremember.rules.policy_file import parse_policies

    try:
        policies = parse_policies(file.read_text(encoding="utf-8-sig"))
        report = policy_check.check(policies)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{file}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None
    except ValueError as error:
        raise ValueError(f"{file}, {error}") from None
    if json:
        print_json({"rows": [_fields(row) for row in report.rows], "gaps": [gap._asdict() for gap in report.gaps]})
        return
    _print_rows(report)
    console.print(f"\n{file} is valid. Policies: {len(policies.policies)}. Gaps: {len(report.gaps) or 'none'}.")
    for gap in report.gaps:
        console.print(f"\n- {gap.message}")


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
