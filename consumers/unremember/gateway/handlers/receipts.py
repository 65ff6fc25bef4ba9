"""Receipts and previews, as callers get them."""

from unremember.engine.forgetting import Plan
from unremember.events import governance as facts
from unremember.gateway.call import Call, handles
from unremember.model import governing, notes, requests
from unremember.model import operations as op
from unremember.model.clock import moment
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.model.receipt_notes import receipt_text
from unremember.model.results import Kept, Location, Receipt
from unremember.store import disclosures, governance, holds, lineage

_OUT_OF_REACH = [
    "Text that a model already has in its context.",
    "Exports and copies that are not managed by Unremember.",
    "The weights of any model that was trained on it.",
]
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
    ids = [each.id for each in plan.reached[:_PREVIEWED]]
    shown = set(ids)
    edges = [edge for edge in lineage.edges_from(call.db, ids) if edge[1] in shown]
    recalled_by = sorted({name for names in disclosures.recipients(call.db, ids).values() for name in names})
    changes = {"id": None, "stage": "preview", "ids": ids, "lineage": edges, "recalled_by": recalled_by}
    return _plain(plan.receipt, "would be forgotten").model_copy(update=changes)


def _signed(call: Call, stored: facts.Receipt) -> Receipt:
    served = Location(
        name="reads", state="done", count=stored.count, done_at=moment(stored.requested_at), note="No longer served."
    )
    recalled_by = list(dict.fromkeys(name for name, _ in disclosures.of_receipt(call.db, stored.id)))
    changes = {"locations": [served], "held": _kept(call, stored), "recalled_by": recalled_by}
    shown = _plain(stored, "no longer served").model_copy(update=changes)
    text = receipt_text(shown.model_dump(mode="json"))
    return shown.model_copy(update={"signature": notes.sign_note(text, notes.KEY_NAME, call.links.keyring.signing_key)})


def _plain(stored: facts.Receipt, fate: str) -> Receipt:
    counted = f"{stored.count:,} {'memory' if stored.count == 1 else 'memories'}"
    return Receipt(
        kind=stored.request,
        summary=f"{counted} {fate}." if stored.count else "The request matched no memory.",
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


def _kept(call: Call, stored: facts.Receipt) -> list[Kept]:
    if stored.purged_at is not None:
        return []
    by_hold, by_law, until = holds.keeping(call.db, call.tenant, stored.id, call.now)
    kept = [
        Kept(
            why="restriction" if hold.restricts else "hold",
            count=by_hold[hold.id],
            hold=hold.id,
            case=hold.case,
            until=moment(hold.review_by),
        )
        for hold in governance.where(call.db, facts.Hold, call.tenant, "id = ANY(%(ids)s)", ids=list(by_hold))
    ]
    return kept + [Kept(why="keep_at_least", count=by_law, until=moment(until))] * bool(by_law)
