"""Receipts and previews, as callers get them."""

from unremember.engine.forgetting import Plan
from unremember.events import governance as facts
from unremember.events.topics import SYSTEM_TENANT
from unremember.gateway.call import Call, handles
from unremember.model import governing, notes, requests
from unremember.model import operations as op
from unremember.model.clock import SECOND, moment
from unremember.model.counting import counted
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.model.receipt_notes import receipt_text
from unremember.model.results import Kept, Receipt
from unremember.rules import locations
from unremember.store import disclosures, governance, holds, lineage, progress
from unremember.store.holds import Keeping

_OUT_OF_REACH = [
    "Text that a model already has in its context.",
    "Exports and copies that are not managed by Unremember.",
    "What readers of the shared topic have kept, unless they are registered as managed copies.",
    "The weights of any model that was trained on it.",
]
_NOTHING = "The request matched no memory."
_NO_ONE = f"{_NOTHING} Subjects are compared exactly: `find` shows under which an email or phone number occurs."
_PREVIEWED = 1000


@handles(op.RECEIPT)
def receipt(call: Call, request: requests.Lookup) -> Receipt:
    return signed_receipt(call, request.id)


@handles(op.RECEIPTS)
def receipts(call: Call, request: governing.Receipts) -> list[Receipt]:
    condition = f"{'complete_at IS NULL' if request.unfinished else 'true'} ORDER BY requested_at DESC LIMIT %(limit)s"
    found = governance.where(call.db, facts.Receipt, call.tenant, condition, limit=request.limit)
    return [_signed(call, each) for each in found]


def signed_receipt(call: Call, id: str) -> Receipt:
    found = governance.one(call.db, facts.Receipt, call.tenant, id)
    oversees = call.credential.role in ("officer", "auditor", "admin")
    if found is None or not (oversees or found.credential == call.credential.id):
        raise Refused(Reason.NOT_FOUND)
    return _signed(call, found)


def preview(call: Call, plan: Plan) -> Receipt:
    ids = [each.id for each in plan.reached]
    shown = set(ids[:_PREVIEWED])
    keeping = holds.keeping(call.db, call.tenant, ids, call.now)
    return _plain(plan.receipt, "would be forgotten", keeping.kept).model_copy(
        update={
            "id": None,
            "stage": "preview",
            "ids": ids[:_PREVIEWED],
            "lineage": [edge for edge in lineage.edges_from(call.db, ids[:_PREVIEWED]) if edge[1] in shown],
            "held": _kept(call, keeping),
            "recalled_by": disclosures.of_memories(call.db, ids),
        }
    )


def _signed(call: Call, stored: facts.Receipt) -> Receipt:
    db, tenant, settings = call.db, call.tenant, call.links.settings
    keeping = Keeping() if stored.purged_at else holds.keeping_of_receipt(db, tenant, stored.id, call.now)
    given = disclosures.of_receipt(db, stored.id)
    backups = governance.where(db, facts.Backup, SYSTEM_TENANT)
    known = locations.Facts(
        now=call.now,
        scrub_every=int(settings.scrub_every * SECOND),
        # Another partition records them. While that one catches up, their absence proves nothing.
        backups=backups if progress.all_ready(db, settings.partitions) else None,
        copies=governance.where(db, facts.Copy, tenant, "true ORDER BY id"),
        exporters=[name for name, exported in given if exported],
        unpurged=keeping.memories,
        kept=keeping.kept,
        kept_until=None if keeping.by_hold else keeping.until,
    )
    shown = _plain(stored, "no longer served", keeping.kept).model_copy(
        update={
            "locations": locations.locations(stored, known),
            "held": _kept(call, keeping),
            "recalled_by": list(dict.fromkeys(name for name, _ in given)),
        }
    )
    text = receipt_text(shown.model_dump(mode="json"))
    return shown.model_copy(update={"signature": notes.sign_note(text, notes.KEY_NAME, call.links.keyring.signing_key)})


def _plain(stored: facts.Receipt, fate: str, kept: int) -> Receipt:
    summary = f"{counted(stored.count)} {fate}."
    if kept:
        summary += f" Of these, {kept:,} must be kept, hidden, and cannot be destroyed yet."
    if not stored.count:
        summary = _NO_ONE if stored.request == "erase" else _NOTHING
    if stored.unverified and stored.declared_until is not None:
        summary += f" That the files are scrubbed is {locations.DECLARED}."
    return Receipt(
        kind=stored.request,
        summary=summary,
        locations=[],
        held=[],
        recalled_by=[],
        out_of_reach=_OUT_OF_REACH,
        **{name: moment(getattr(stored, name)) for name in ("requested_at", "due", "expires_at")},
        **{
            name: getattr(stored, name)
            for name in ("id", "tenant", "stage", "count", "derived", "others", "strategy", "case", "initiator")
        },
    )


def _kept(call: Call, keeping: Keeping) -> list[Kept]:
    kept = [
        Kept(
            why="restriction" if hold.restricts else "hold",
            count=keeping.by_hold[hold.id],
            hold=hold.id,
            case=hold.case,
            until=moment(hold.review_by),
        )
        for hold in (governance.where(call.db, facts.Hold, call.tenant, "true ORDER BY id") if keeping.by_hold else ())
        if hold.id in keeping.by_hold
    ]
    return kept + [Kept(why="keep_at_least", count=keeping.by_law, until=moment(keeping.until))] * bool(keeping.by_law)
