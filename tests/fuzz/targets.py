"""What is fuzzed. A target takes any bytes, and raises only if the product broke a promise about them."""

import io
import json
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.auditor import trails
from tests.fuzz import seeds
from unremember.auditor import kept, sheets
from unremember.auditor.findings import Tampered
from unremember.auditor.receipts import verify_receipt
from unremember.client import Memory
from unremember.client.importing import Import, Options
from unremember.client.importing.columns import Columns
from unremember.client.importing.reading import rows_of
from unremember.client.importing.rows import row_of
from unremember.events import avro, codec
from unremember.events.writes import Write
from unremember.model import limits
from unremember.model.auditing import Selection
from unremember.rules.policy_check import check
from unremember.rules.policy_file import parse_policies

_NOW = datetime(2027, 1, 1, tzinfo=UTC)
_EVENTS = tuple(avro.EVENTS.values())


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]
    needs_stack: bool = False


def events(data):
    """Bytes are an event or Undecodable, and a write that decodes is a draft or a ValueError."""
    try:
        event = codec.decode(data, _EVENTS)
    except codec.Undecodable:
        return
    assert codec.decode(codec.encode(event), _EVENTS) == event
    if isinstance(event, Write):
        with suppress(ValueError):
            event.draft()


def policies(data):
    """A file loads, or its error names a line."""
    try:
        loaded = parse_policies(data.decode(errors="surrogateescape"))
    except ValueError as error:
        assert re.match(r"line [1-9]\d*: ", str(error)), error  # noqa: PT017
    else:
        check(loaded)


def rows(data):
    """The importer's parsers alone, which run many times faster than a whole import."""
    if data.count(b"[") + data.count(b"{") > limits.NESTING:
        return  # The import checks a row's depth before it gets here.
    columns, options = Columns({}), Options(subject="ana")
    with suppress(ValueError):
        for raw in rows_of(io.BytesIO(data), "file", columns):
            with suppress(ValueError):
                row_of(raw.data, columns, options, _NOW).item.model_dump_json()


def importer(data):
    """A file is refused as a whole, or each of its rows is accounted for. It stops short of writing."""
    try:
        job = Import(_memory(), io.BytesIO(data), Options(subject="ana"))
    except ValueError as error:
        assert str(error).endswith("Nothing was imported."), error  # noqa: PT017
        return
    with job:
        report = job.report()
        assert report.rows == report.ready + report.already_there + report.expired + report.rejected
        assert len(list(job.rejects())) == report.expired + report.rejected


def bundles(data):
    """Whatever verifies shows exactly the entries that were signed."""
    try:
        shown = _shown([data])
    except (Tampered, ValueError):
        return
    assert shown == _shown(seeds.bundles())
    read_by_others = map(json.loads, filter(bytes.strip, data.split(b"\n")))
    assert [each | {"hash": 0} for each in read_by_others if "seq" in each] == [each | {"hash": 0} for each in shown]


def evidence(data):
    """No other receipt, checkpoint, key or CSV passes for the real one."""
    bundle = Path(_folder().name, "bundle")
    file = trails.saved(bundle.with_name("file"), [data])
    with suppress(Tampered, ValueError):
        assert verify_receipt(data, trails.KEY) == seeds.RECEIPT
    with suppress(ValueError):
        assert kept.read_checkpoint(file, trails.KEY).size == seeds.ENTRIES
    with suppress(ValueError):
        assert kept.read_key(str(file)).casefold() == trails.KEY.casefold()
    with suppress(Tampered, ValueError):
        assert sheets.check_csv(bundle, trails.KEY, [], Selection(), file)[1] == seeds.ENTRIES


def _shown(lines):
    seen = []
    trails.verified(lines, visit=seen.append)
    return seen


@cache
def _memory():
    return Memory()


@cache
def _folder():
    folder = tempfile.TemporaryDirectory()
    trails.saved(Path(folder.name, "bundle"), seeds.bundles())
    return folder


TARGETS = {
    "events": Target(events, seeds.events),
    "policies": Target(policies, seeds.policies),
    "rows": Target(rows, seeds.imports),
    "importer": Target(importer, seeds.imports, needs_stack=True),
    "bundles": Target(bundles, seeds.bundles),
    "evidence": Target(evidence, seeds.evidence),
}
