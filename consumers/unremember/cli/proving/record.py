"""Runs a drill, and leaves its record: JSON inside a signed note."""

import json as jsonlib
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from unremember.auditor.findings import Tampered
from unremember.auditor.kept import read_key
from unremember.cli.access import client, opened
from unremember.cli.output import console, errors, plain, print_json
from unremember.cli.proving.claims import Claims
from unremember.cli.proving.drill import TENANT, Drill
from unremember.cli.trails import show_good, verdict
from unremember.client.auditing import RemoteTrail
from unremember.model import notes
from unremember.model.auditing import OfTrail
from unremember.model.errors import Misconfigured
from unremember.model.files import private_file

_TITLE = "unremember drill\n"  # No other note that this key signs starts so.
_LONGEST = 2**20


def run_drill(out: Path | None, *, scrub: bool, patience: float, json: bool) -> bool:
    """Whether every check passed. A drill that fails leaves its record too."""
    (settings, keyring, _), operator, started = opened(), client(), datetime.now(UTC)
    public_key = notes.public_key_of(keyring.signing_key)
    if RemoteTrail(operator).public_key() != public_key:
        raise Misconfigured(f"{operator.url} belongs to another deployment than this keyring. Nothing was planted.")
    out, claims = out or Path(f"drill-{started:%Y%m%dT%H%M%SZ}.txt"), Claims(errors if json else console, patience)
    with private_file(out) as file, Drill(operator, settings, keyring, claims) as drill:
        drill.run(scrub=scrub)
        unchecked = ["Backups, and other tenants' managed copies", "Postgres's files, beyond what a receipt says"]
        record = {
            "passed": claims.hold,
            "version": version("unremember"),
            "tenant": TENANT,
            "started_at": started.isoformat(),
            "ended_at": datetime.now(UTC).isoformat(),
            "checks": [asdict(each) for each in claims.made],
            "not_checked": unchecked + ["The broker's files"] * (not (scrub and settings.kafka_files)),
            "receipts": {each.id: each.stage for each in drill.receipts},
            "audit_checkpoint": RemoteTrail(drill.admin).checkpoint(OfTrail()).checkpoint,
        }
        file.write(notes.sign_note(f"{_TITLE}{jsonlib.dumps(record, indent=1)}\n", notes.KEY_NAME, keyring.signing_key))
    claims.conclude()
    if json:
        print_json({**record, "record": out, "public_key": public_key})
    else:
        check = f"unremember drill --verify {out} --public-key {public_key}"
        console.print(plain(f"The signed record is {out}. To check it:\n  {check}"), soft_wrap=True)
    return claims.hold


def verify_record(file: Path, public_key: str, *, json: bool) -> bool:
    """Whether the drill passed. A record that is not genuine ends the command."""
    key = read_key(public_key)
    with file.open(encoding="utf-8-sig", errors="replace") as stream, verdict(json=json):
        try:
            text = notes.open_note(stream.read(_LONGEST).strip() + "\n", key)
        except ValueError as error:
            raise Tampered("signature", str(error)) from None
    if not text.startswith(_TITLE):
        raise ValueError(f"{file} is signed, but is not the record of a drill.")
    record: dict[str, Any] = jsonlib.loads(text.removeprefix(_TITLE))
    passed = sum(each["holds"] for each in record["checks"])
    if json:
        print_json({"verified": True, **record})
    else:
        show_good(f"the drill of {record['started_at'][:10]} passed {passed} of {len(record['checks'])} checks.")
    return bool(record["passed"])
