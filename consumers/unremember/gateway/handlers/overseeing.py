"""A privacy officer's reads: the audited exceptions to the gates."""

from collections import Counter
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from unremember.events.facts import Body
from unremember.events.governance import Hold
from unremember.events.views import HIDDEN, Stored
from unremember.gateway.call import Call, handles
from unremember.gateway.handlers import holding
from unremember.gateway.handlers.forgetting import marks_of_identifiers, marks_of_person
from unremember.gateway.handlers.reading import next_page
from unremember.gateway.links import Links
from unremember.gateway.presenting import record, revisions
from unremember.model import governing, limits
from unremember.model import operations as op
from unremember.model.clock import micros, moment
from unremember.model.results import AccessReport, Held, Occurrence, Page, ReviewQueue
from unremember.store import disclosures, governance, memories
from unremember.store.gates import STATUS
from unremember.vault import archives
from unremember.vault.open import open_vault
from unremember.vault.vault import Vault

_SERVABLE = f"{STATUS} NOT IN {HIDDEN}"


@handles(op.FIND)
def find(call: Call, request: governing.Find) -> list[Occurrence]:
    marks = [call.marker.person(request.identifier)]
    with suppress(ValueError):  # Then it is neither an email nor a phone number, and can only be a subject.
        marks += marks_of_identifiers([request.identifier], call.marker)
    found, _ = _in_any_state(call, marks)
    counts = Counter(each.text.subject for each in found)
    call.note(count=len(found), case=request.case)
    return [Occurrence(subject=subject, count=count) for subject, count in counts.most_common()]


@handles(op.ACCESS)
def access(call: Call, request: governing.Access) -> AccessReport:
    db, now = call.db, call.now
    found, bodies = _in_any_state(call, marks_of_person(request, call.marker))
    ids = [each.state.id for each in found]
    bodies |= memories.revisions(db, (each.state for each in found if each.state.phase == "live"), hidden_too=True)
    recipients = disclosures.recipients(db, ids)
    held = [
        Held(
            memory=record(each),
            archived_until=moment(
                None if each.state.phase == "live" else each.state.expires_at + each.state.archive_for
            ),
            revisions=revisions(bodies[id]),
            recipients=recipients[id],
        )
        for id, each in zip(ids, found, strict=True)
    ]
    for start in range(0, len(ids) or 1, limits.IDS):
        call.note(ids[start : start + limits.IDS], case=request.case, due=micros(request.due))
    return AccessReport(subject=request.subject, case=request.case, due=request.due, made_at=moment(now), memories=held)


@handles(op.EXPORT)
def export(call: Call, request: governing.Export) -> Page:
    """History too, but nothing hidden: an import of the file must not bring that back."""
    within = "tenant = %(tenant)s" if request.subject is None else "scope = %(scope)s"
    parameters = memories.present(call.tenant, call.now, scope=call.marker.scope(request.subject))
    found = memories.walk(call.db, within, _SERVABLE, parameters, request.after, request.limit)
    call.note([each.state.id for each in found], case=request.case)
    return Page(memories=[record(each) for each in found], next=next_page(found, request.limit))


@handles(op.REVIEW)
def review(call: Call, request: governing.Review) -> ReviewQueue:
    due = micros(request.due_by) or call.now
    parameters = memories.present(call.tenant, call.now, scope=call.marker.scope(None), due=due)
    condition = f"m.review_by <= %(due)s AND {_SERVABLE}"
    found = memories.walk(call.db, "scope = %(scope)s", condition, parameters, None, request.limit)
    holds = []
    if call.credential.role != "maintainer":
        overdue = governance.where(call.db, Hold, call.tenant, "review_by <= %(due)s ORDER BY review_by", due=due)
        holds = [holding.shown(call, hold) for hold in overdue]
    call.note([each.state.id for each in found])
    return ReviewQueue(memories=[record(each) for each in found], holds=holds)


def _in_any_state(call: Call, marks: list[str]) -> tuple[list[Stored], dict[str, list[Body]]]:
    """The memories with any of these marks whose text is still somewhere, and the revisions of the archived ones."""
    found = memories.by_mark(call.db, call.tenant, marks, call.now)
    ids = [each.state.id for each in found if each.state.phase == "archived"]
    archived = archives.read(_vault(call.links), call.tenant, ids) if ids else {}
    found = [replace(each, body=archived[each.state.id][-1]) if each.state.id in archived else each for each in found]
    return [each for each in found if each.body], archived


@cache
def _vault(links: Links) -> Vault:
    return open_vault(links.settings, links.keyring)
