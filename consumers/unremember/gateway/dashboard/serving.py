"""What every page has in common: sign-in, forgery checks, headers, and errors as pages."""

import hmac
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from unremember.gateway.dashboard import pages, rendering, wording  # noqa: F401 (importing pages registers them)
from unremember.gateway.dashboard.sessions import Seals
from unremember.gateway.dashboard.visit import ROUTES, Outdated, Route, Visit
from unremember.gateway.links import Links
from unremember.model.errors import Pending, Refused, Unavailable
from unremember.model.oversight import STAFF
from unremember.model.reasons import Reason

_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'self'; img-src 'self'; script-src '{rendering.PRINT_HASH}'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def mount(app: FastAPI, links: Links) -> None:
    seals = Seals(links.keyring)
    rendering.prepare()
    for route in ROUTES:
        app.add_route(route.path, _endpoint(links, seals, route), [route.method], include_in_schema=False)
    for asset in rendering.ASSETS.values():
        app.add_route(asset.path, _static(asset), include_in_schema=False)


def _static(asset: rendering.Asset) -> Callable[[Request], Response]:
    headers = _HEADERS | {"Cache-Control": "public, max-age=31536000, immutable"}
    return lambda _: Response(asset.content, headers=headers, media_type=asset.media_type)


def _endpoint(links: Links, seals: Seals, route: Route) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        # A form's fields come from its body alone, so that no link can carry a person's name.
        body = await request.body() if route.method == "POST" else request.scope["query_string"]
        response = await run_in_threadpool(lambda: _answer(Visit(links, seals, request, QueryParams(body)), route))
        response.headers.update(_HEADERS)
        return response

    return endpoint


def _answer(visit: Visit, route: Route) -> Response:
    try:
        return _attempt(visit, route)
    except Refused as refusal:
        if refusal.reason is Reason.UNAUTHENTICATED:
            path = visit.request.url.path if route.method == "GET" else "/"
            return visit.go("/sign-in" if path == "/" else f"/sign-in?{urlencode({'next': path})}")
        status, title, advice = wording.REFUSALS.get(refusal.reason, (409, "That was declined", refusal.message))
        return _problem(visit, status, title, advice)
    except Outdated:
        advice = "It is from an earlier sign-in or another site, so nothing was changed. Open the page again."
        return _problem(visit, 403, "This form is out of date", advice)
    except Pending:
        advice = "It is safely queued and will take effect once. Do not send it again; look for it in a minute."
        return _problem(visit, 202, "Your request is waiting its turn", advice)
    except Unavailable as outage:
        advice = f"If you sent a request, look whether it took effect before repeating it. For your operator: {outage}"
        return _problem(visit, 503, "The service cannot answer just now", advice)
    except ValueError as error:
        return _problem(visit, 422, "That could not be understood", _said(error))


def _attempt(visit: Visit, route: Route) -> Response:
    if route.needs:
        visit.staff = visit.do(STAFF, session=visit.nonce or None)
    else:
        visit.nonce = visit.request.cookies.get(f"{visit.seals.cookie}-entry", "")
    if route.method == "POST":
        expected = visit.seals.form_token(visit.nonce).encode()
        genuine = visit.nonce and hmac.compare_digest(visit.sent.get("form_token", "").encode(), expected)
        if not genuine or visit.request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            raise Outdated
    if route.needs and not visit.may(route.needs):
        visit.permit(route.needs)
    try:
        return route.view(visit)
    except ValueError as error:
        if route.again is None:
            raise
        visit.error = _said(error)
        return route.again(visit)


def _said(error: ValueError) -> str:
    if type(error) is not ValueError:  # A library's, whose message may quote anything.
        raise error
    return wording.mistake(str(error))


def _problem(visit: Visit, status: int, title: str, advice: str) -> Response:
    return visit.show("problem", status, title=title, advice=advice)
