"""Signing in and out, and the choice between light and dark."""

import re
import secrets
from contextlib import suppress

from starlette.responses import Response

from unremember.gateway.call import perform
from unremember.gateway.dashboard.visit import Visit, form, page
from unremember.model.errors import Pending, Refused, Unavailable
from unremember.model.oversight import SIGN_OUT, STAFF, InSession
from unremember.model.reasons import Reason

_UNKNOWN = "that key is not known here, or has been revoked. Paste the whole of it, from unr1 to the end"
_UNSUITED = "that key is for an agent, for one person, or for writing only. Ask for an officer's or an auditor's key"
_UNRECORDED = "The service could not record that. If someone may have copied this sign-in, have your key revoked."


@page("/sign-in", None)
def entrance(visit: Visit) -> Response:
    visit.nonce = visit.nonce or secrets.token_hex(16)
    return visit.set_cookie(visit.show("sign_in", next=_next(visit)), f"{visit.seals.cookie}-entry", visit.nonce)


@form("/sign-in", None, entrance)
def sign_in(visit: Visit) -> Response:
    try:
        staff = perform(visit.links, visit.text("key") or "", STAFF, InSession())
    except Refused as refusal:
        if refusal.reason not in (Reason.UNAUTHENTICATED, Reason.FORBIDDEN):
            raise
        raise ValueError(_UNSUITED if refusal.reason is Reason.FORBIDDEN else _UNKNOWN) from None
    return visit.set_cookie(visit.go(_next(visit)), visit.seals.cookie, visit.seals.begin(staff.tenant, staff.id))


@form("/sign-out", SIGN_OUT)
def sign_out(visit: Visit) -> Response:
    response = visit.go("/sign-in")
    try:
        with suppress(Pending):  # It is queued, and this browser need not wait for the gate.
            visit.do(SIGN_OUT, session=visit.nonce, timeout=5)
    except Unavailable:
        visit.staff = None
        response = visit.show("problem", 503, title="This browser is signed out", advice=_UNRECORDED)
    return visit.set_cookie(response, visit.seals.cookie, "", seconds=0)


@form("/theme", STAFF)
def theme(visit: Visit) -> Response:
    chosen = "dark" if visit.text("theme") == "dark" else "light"
    return visit.set_cookie(visit.go(_next(visit)), "unremember-theme", chosen, seconds=365 * 86_400)


def _next(visit: Visit) -> str:
    """Only ever a page of this site."""
    path = visit.text("next") or "/"
    return path if re.fullmatch(r"(/[a-z0-9-]{1,64}){1,3}", path) else "/"
