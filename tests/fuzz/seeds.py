"""Sound inputs, from which the fuzzer starts."""

import json
import tempfile
from functools import cache
from pathlib import Path

from tests.auditor import trails
from unremember.auditor.sheets import write_csv
from unremember.events import codec
from unremember.events.commands import Forget, Selector, Tagged, Writes
from unremember.events.governance import Credential, Ends
from unremember.events.writes import Write
from unremember.model import notes
from unremember.model.auditing import Selection
from unremember.model.receipt_notes import receipt_text

ENTRIES = 3
_SIGNED = {"id": "r1", "tenant": "acme", "stage": "removed", "count": 2, "locations": [{"name": "reads"}]}
RECEIPT = _SIGNED | {"signature": notes.sign_note(receipt_text(_SIGNED), notes.KEY_NAME, trails.KEYRING.signing_key)}

_POLICIES = r"""
policies:
  - &base
    id: support-pii
    applies_to_agents: ["*", support]
    memory_types: [episodic, provenance]
    purposes: [billing]
    retention: 1d12h
    keep_at_least_days: 0.5
    purge_strategy: archive_then_delete
    archive_days: 7
    redact_pii: [TICKET]
  - {<<: *base, id: other, refuse_pii: [CREDIT_CARD], allow_secrets: true, review_days: 1}
patterns:
  - {category: TICKET, regex: '(?i)T-[0-9]{4,6}\b'}
"""
_SETTINGS = [
    "keep_at_least: 1.5 hours",
    "review_days: 1e2",
    "description: !!str 2027-01-31",
    'legal_basis: |\n    "Art. 6"',
    "purposes: [&x a, *x]",
    "applies_to_pii: yes\nreceipt_days: 0x10",
    "pii_categories: PERSON\npatterns: [{category: T, regex: 'a{2}(b|c)+'}]",
]
_ROWS = [
    {"id": "a", "content": "Prefers email", "subject": "ana", "ttl": "30d", "about": ["bo"], "metadata": {"n": 1.5}},
    {"content": {"step": 2}, "type": "shared_state", "key": "plan", "shared": True, "derived_from": ["a"]},
    {"id": "b", "memory": "Likes tea", "user_id": "ana", "hash": "1", "created_at": "2026-12-30T10:00:00-07:00"},
    {"namespace": ["users", "ana"], "key": "k", "value": {"text": "Likes tea"}, "updated_at": 1798761600},
]
_TABLE = (
    "id,content,subject,recorded_at,expires_at,ttl,about,metadata,derived_from,shared\r\n"
    'a,"Says ""hi""\nand more",ana,2026-12-30 10:00,31/01/2028,30 days,bo,"{""n"": 1}",,no\r\n'
    "b,Likes tea,ana,30 Dec 2026,2028-01-31,P1D,,,a,\r\n"
)


def events():
    times = {"valid_from": 1, "valid_to": trails.JANUARY_FIRST, "ttl_micros": 10**9}
    write = Write(request_id="r", content='{"a": [1, "b"]}', content_is_json=True, subject="ana", about=["bo"], **times)
    tagged = Tagged(partition=0, offset=7, credential="c", request="r", write=write, vectors=b"\0\1")
    sound = [
        write,
        Write(request_id="r", content="Prefers email", metadata='{"n": 1.5}', key="k", agent="a", corrects="abc"),
        Writes(tenant="acme", embedder="e", writes=[tagged]),
        Forget(tenant="acme", kind="erase", selector=Selector(marks=["m"]), ends=Ends(1, [0, 9])),
        Credential(tenant="acme", id="c", role="agent", scopes=["s"]),
        trails.entry(1),
    ]
    return list(map(codec.encode, sound))


def policies():
    """Mostly short ones, since YAML is slow to parse."""
    short = [f"policies:\n- id: a\n  retention_days: 9\n  {line}\n" for line in _SETTINGS]
    return [each.encode() for each in (_POLICIES, "policies: [{id: a, retention: 90s}]", *short)]


def imports():
    as_json = ["\n".join(map(json.dumps, _ROWS)), json.dumps(_ROWS, indent=1), json.dumps({"results": _ROWS[2:3]})]
    return [each.encode() for each in (*as_json, _TABLE, "Export\n\ntext;user_id;created\nTea;7;30.12.2026\n")]


@cache
def bundles():
    return [b"".join(trails.lines_of(trails.trail(ENTRIES), every=2))]


def evidence():
    with tempfile.TemporaryDirectory() as folder:
        sheet = Path(folder, "csv")
        found, _ = write_csv(trails.saved(Path(folder, "bundle"), bundles()), trails.KEY, Selection(), sheet)
        printed = [json.dumps(RECEIPT), found.checkpoint, json.dumps({"checkpoint": found.checkpoint}), trails.KEY]
        return [sheet.read_bytes(), *map(str.encode, printed)]
