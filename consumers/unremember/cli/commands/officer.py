"""A privacy officer's requests about one person: find, access, erase, readmit and offboard."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from unremember.cli.access import client, given
from unremember.cli.commands import OFFICER, add
from unremember.cli.commands.daily import Case, DryRun
from unremember.cli.output import Json, Yes, confirm, console, errors, plain, print_json, print_table
from unremember.cli.showing import show_receipt
from unremember.model.counting import counted
from unremember.model.files import private_file

PANEL = OFFICER
Person = Annotated[str, Argument(help="The person's subject, as agents give it. `find` looks it up.")]
Identifiers = Annotated[list[str] | None, Option("--identifier", help="Their email or phone number. May be repeated.")]
Due = Annotated[str | None, Option(help="When the request must be finished, such as 2027-03-01.")]


def register(app: typer.Typer) -> None:
    add(app, PANEL, find, access, erase, readmit, offboard)


def find(
    identifier: Annotated[str, Argument(help="An email, a phone number or a subject.")],
    case: Case = None,
    json: Json = False,
) -> None:
    """Show under which subjects an identifier occurs, in memories of any state."""
    found = client().find(identifier, case=case)
    if json:
        print_json(found)
        return
    rows = [(each.subject or "(shared)", f"{each.count:,}") for each in found]
    print_table(("subject", "memories"), rows, empty="It occurs in no memory.")


def access(
    subject: Person,
    identifiers: Identifiers = None,
    out: Annotated[
        Path | None, Option(help="A folder, or a name for the two files. By default, access-<time> in this folder.")
    ] = None,
    case: Case = None,
    due: Due = None,
    json: Json = False,
) -> None:
    """Write all that is stored about a person to an HTML and a JSON file, which only you can read."""
    from unremember.auditor.access_copy import html

    page, data = _copies(out)
    report = client().access(subject, identifiers or (), case=case, due=due)
    with private_file(page) as readable, private_file(data) as portable:
        readable.write(html(report))
        portable.write(report.model_dump_json(indent=2))
    count, others = len(report.memories), sum(each.memory.subject != subject for each in report.memories)
    if json:
        print_json({"html": page, "json": data, "count": count, "others": others, "case": case, "due": report.due})
        return
    console.print(plain(f"Wrote {counted(count)} to {page} and {data}."), soft_wrap=True)
    if others:
        console.print(f"Other people's or shared: {others:,}. Read those before you send the copy.", style="yellow")
    console.print("No erasure reaches these files. Delete them once they are sent.", style="dim")


def erase(
    subject: Person,
    identifiers: Identifiers = None,
    case: Case = None,
    due: Due = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Erase all that is a person's, is about them or holds an identifier, and refuse new writes. There is no undo."""
    memory, fields = client(), given(case=case, due=due)
    if not (dry_run or yes):
        preview = memory.erase(subject, identifiers or (), dry_run=True, **fields)
        reach = f"{preview.derived:,} derived, {preview.others:,} other people's or shared"
        confirm(f"Erase {counted(preview.count)} for good ({reach}), and refuse new ones?", yes=False)
    show_receipt(memory.erase(subject, identifiers or (), dry_run=dry_run, **fields), json=json)


def readmit(subject: Person, case: Case = None, yes: Yes = False, json: Json = False) -> None:
    """Accept new writes about an erased person. Nothing that was erased comes back."""
    readmitted = client().readmit(subject, case=case)
    if json:
        print_json({"readmitted": readmitted})
    else:
        console.print("New writes about them are accepted." if readmitted else "They were not erased. Nothing changed.")


def offboard(
    subject: Person,
    keys: Annotated[
        list[str] | None, Option("--key", help="The id of another credential of theirs. May be repeated.")
    ] = None,
    new_owner: Annotated[str | None, Option(help="The credential that takes over. By default, yours.")] = None,
    case: Case = None,
    due: Due = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Revoke a person's access, delete their personal memories, and give their shared ones a new owner."""
    memory, fields = client(), given(keys=keys, new_owner=new_owner, case=case, due=due)
    if not (dry_run or yes):
        preview = memory.offboard(subject, dry_run=True, **fields)
        access = counted(len(preview.access_revoked), "credential")
        confirm(f"Revoke {access}, and delete {counted(preview.memory_resolved.count)} for good?", yes=False)
    done = memory.offboard(subject, dry_run=dry_run, **fields)
    if json:
        print_json(done)
        return
    revoked, handed = ("to revoke", "to hand") if dry_run else ("revoked", "handed")
    console.print(f"Access {revoked}: {', '.join(done.access_revoked) or 'no credential'}.")
    console.print(f"Shared memories {handed} to {done.new_owner} for review: {done.reassigned:,}.")
    show_receipt(done.memory_resolved, json=False)
    if not keys:
        errors.print("Only credentials that are bound to this subject alone were looked for. Name others with --key.")


def _copies(out: Path | None) -> tuple[Path, Path]:
    """The default name leaves the person out, since names of files end up in logs and shell histories."""
    if out is None or out.is_dir():
        out = (out or Path()) / f"access-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    if not out.parent.is_dir():
        raise ValueError(f"--out: the folder {out.parent} does not exist. Nothing was read or written.")
    stem = out.stem if out.suffix.lower() in (".html", ".json") else out.name
    return out.with_name(f"{stem}.html"), out.with_name(f"{stem}.json")
