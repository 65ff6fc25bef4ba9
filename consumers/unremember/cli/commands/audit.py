"""`audit export`, `verify`, `select`, `key`, `checkpoint` and `show`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from unremember.cli.commands import AUDITOR, group
from unremember.cli.commands.keys import Tenant
from unremember.cli.output import Json, console, plain, print_json

if TYPE_CHECKING:
    from unremember.model.auditing import Selection

PANEL = AUDITOR

_FILTERS = "Filters (repeat one to take any of its values)"
Since = Annotated[str | None, Option("--since", "--from", help="A date or time, UTC.", rich_help_panel=_FILTERS)]
Until = Annotated[str | None, Option("--until", "--to", help="A date is all of that day.", rich_help_panel=_FILTERS)]
Wanted = Annotated[list[str] | None, Option(rich_help_panel=_FILTERS)]
Key = Annotated[str, Option(help="What `audit key` printed, or a file that holds it.")]
Wait = Annotated[float, Option(help="Seconds to wait for the gate to record and sign what is queued.")]


def register(app: typer.Typer) -> None:
    group(
        app, PANEL, "audit", "Export, verify and read the audit trail.", export, verify, select, key, checkpoint, show
    )


def export(
    out: Annotated[Path, Option(help="The bundle to write, as JSON lines.")],
    csv: Annotated[Path | None, Option(help="For the selection. With a filter, by default beside --out.")] = None,
    since: Since = None,
    until: Until = None,
    agent: Wanted = None,
    policy: Wanted = None,
    category: Wanted = None,
    action: Wanted = None,
    case: Wanted = None,
    memory: Wanted = None,
    tenant: Tenant = None,
    wait: Wait = 15,
    json: Json = False,
) -> None:
    """Write the whole trail up to a fresh checkpoint, and verify it. Filters give a CSV as well."""
    from unremember.auditor import bundle, sheets, verifying
    from unremember.cli import trails
    from unremember.model.auditing import OfTrail

    request = OfTrail.checked({"tenant": tenant, "wait": wait})
    selection = _selection(since, until, agent, policy, category, action, case, memory)
    if csv is None and out.suffix.lower() == ".csv":
        csv, out = out, _beside(out, ".jsonl")
    elif csv is None and selection.model_dump(exclude_none=True):
        csv = _beside(out, ".csv")
    _apart(out, csv)
    public_key = trails.public_key()
    with trails.trail_of(tenant) as trail:
        bundle.save(trail.export(request), out)
    with trails.verdict(json=json, after=f"The topic itself is not what was signed. Keep {out} as evidence."):
        if csv is None:
            trails.show_verified(verifying.verify_file(out, public_key), f"Wrote {out}.", json=json, bundle=out)
        else:
            found, chosen = sheets.write_csv(out, public_key, selection, csv)
            wrote = f"Wrote {out}, and to {csv} the entries that match: {chosen:,}."
            trails.show_verified(found, wrote, json=json, bundle=out, csv=csv, selected=chosen)


def verify(
    file: Annotated[Path, Argument(help="A bundle, or a receipt's JSON.", exists=True, dir_okay=False)],
    public_key: Key,
    checkpoint: Annotated[list[Path] | None, Option(help="An earlier checkpoint or bundle. May be repeated.")] = None,
    csv: Annotated[Path | None, Option(help="Check that this CSV is all that the filters select.")] = None,
    since: Since = None,
    until: Until = None,
    agent: Wanted = None,
    policy: Wanted = None,
    category: Wanted = None,
    action: Wanted = None,
    case: Wanted = None,
    memory: Wanted = None,
    json: Json = False,
) -> None:
    """Check a bundle or a receipt, and say where it was changed. It needs no stack and no network."""
    from unremember.auditor import kept, receipts, sheets, verifying
    from unremember.cli import trails

    signer, earlier = kept.read_key(public_key), checkpoint or []
    selection = _selection(since, until, agent, policy, category, action, case, memory)
    if csv is None and selection.model_dump(exclude_none=True):
        raise ValueError("A bundle is always verified whole. Filters say what the file given with --csv must hold.")
    if not file.is_file():
        raise ValueError(f"{file} is a pipe or a device. Save it to a file first.")
    with trails.verdict(json=json):
        if csv is not None:
            found, chosen = sheets.check_csv(file, signer, earlier, selection, csv)
            complete = f"{csv} holds every entry that the filters select ({chosen:,}), and nothing else."
            trails.show_verified(found, complete, json=json, selected=chosen)
        elif earlier or verifying.is_bundle(file):
            trails.show_verified(kept.verify_against(file, signer, earlier), json=json)
        else:
            receipt = receipts.verify_receipt_file(file, signer)
            said = f"receipt {receipt['id']} of {receipt['tenant']}, {receipt['stage']}. {receipt['summary']}"
            print_json({"verified": True, "receipt": receipt}) if json else trails.show_good(said)


def select(
    file: Annotated[Path, Argument(help="A bundle.", exists=True, dir_okay=False)],
    public_key: Key,
    csv: Annotated[Path, Option("--csv", "--out", help="The CSV to write.")],
    since: Since = None,
    until: Until = None,
    agent: Wanted = None,
    policy: Wanted = None,
    category: Wanted = None,
    action: Wanted = None,
    case: Wanted = None,
    memory: Wanted = None,
    json: Json = False,
) -> None:
    """Verify a bundle that you have, and write the entries that match to a CSV."""
    from unremember.auditor import kept, sheets
    from unremember.cli import trails

    selection = _selection(since, until, agent, policy, category, action, case, memory)
    _apart(file, csv)
    with trails.verdict(json=json, after="No CSV was written."):
        found, chosen = sheets.write_csv(file, kept.read_key(public_key), selection, csv)
    trails.show_verified(
        found, f"Wrote to {csv} the entries that match: {chosen:,}.", json=json, csv=csv, selected=chosen
    )


def key(json: Json = False) -> None:
    """Print the public key that checks bundles, checkpoints and receipts."""
    from unremember.cli import trails

    public_key = trails.public_key()
    print_json({"public_key": public_key}) if json else print(public_key)


def checkpoint(
    out: Annotated[Path | None, Option(help="Write it to this file.")] = None,
    tenant: Tenant = None,
    wait: Wait = 15,
    json: Json = False,
) -> None:
    """Print a fresh signed checkpoint. Keep it: every later bundle must extend it."""
    from unremember.auditor import bundle
    from unremember.cli import trails
    from unremember.model.auditing import OfTrail

    request = OfTrail.checked({"tenant": tenant, "wait": wait})
    with trails.trail_of(tenant) as trail:
        signed = trail.checkpoint(request)
    if out is not None:
        bundle.save([signed.checkpoint.encode()], out)
    if json:
        print_json(signed)
    elif out is None:
        sys.stdout.buffer.write(signed.checkpoint.encode())  # Signed bytes, whatever the terminal's encoding.
    else:
        console.print(plain(f"Wrote a checkpoint of {signed.size:,} entries to {out}."), soft_wrap=True)
    if not signed.current:
        trails.warn_not_current("This is the last checkpoint that it signed.")


def show(
    limit: Annotated[int, Option("--limit", "-n", help="How many, up to 1,000.")] = 20,
    since: Since = None,
    until: Until = None,
    agent: Wanted = None,
    policy: Wanted = None,
    category: Wanted = None,
    action: Wanted = None,
    case: Wanted = None,
    memory: Wanted = None,
    tenant: Tenant = None,
    wait: Wait = 5,
    json: Json = False,
) -> None:
    """Show the latest entries that match. This is for a quick look, and verifies nothing."""
    from unremember.cli import trails
    from unremember.model.auditing import LatestEntries

    selection = _selection(since, until, agent, policy, category, action, case, memory)
    request = LatestEntries.checked({"tenant": tenant, "wait": wait, "limit": limit, "where": selection})
    with trails.trail_of(tenant) as trail:
        found = trail.show(request)
    print_json(found.entries) if json else trails.show_entries(found.entries)
    if not found.current:
        trails.warn_not_current("")


def _selection(since: str | None, until: str | None, *wanted: list[str] | None) -> "Selection":
    from unremember.auditor.selecting import FILTERS, period
    from unremember.model.auditing import Selection

    return Selection.checked(
        {name: each or None for name, each in zip(FILTERS, wanted, strict=True)} | period(since, until)
    )


def _beside(path: Path, suffix: str) -> Path:
    """A name that the user did not give is never overwritten."""
    if (other := path.with_suffix(suffix)).exists():
        raise ValueError(f"{other} exists, and was left alone. To replace it, name both files, with --out and --csv.")
    return other


def _apart(bundle: Path, csv: Path | None) -> None:
    if csv is not None and csv.resolve() == bundle.resolve():
        raise ValueError("The CSV would replace the bundle that proves it. Give it another name.")
