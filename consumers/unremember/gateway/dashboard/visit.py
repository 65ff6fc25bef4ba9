"""One request to the dashboard: who asks, what they sent, and the one way to act for them."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from unremember.gateway.call import calling, perform
from unremember.gateway.dashboard.rendering import render
from unremember.gateway.dashboard.sessions import Seals
from unremember.gateway.links import Links
from unremember.model import clock
from unremember.model.operations import Operation, Q, R
from unremember.model.results import Key

View = Callable[["Visit"], Response]


class Route(NamedTuple):
    method: str
    path: str
    view: View
    needs: Operation[Any, Any] | None  # None for a page that is open before sign-in.
    again: View | None  # Shows the form once more, with what was wrong.


ROUTES: list[Route] = []


def page(path: str, needs: Operation[Any, Any] | None) -> Callable[[View], View]:
    return _registering("GET", path, needs, None)


def form(path: str, needs: Operation[Any, Any] | None, again: View | None = None) -> Callable[[View], View]:
    return _registering("POST", path, needs, again)


def _registering(
    method: str, path: str, needs: Operation[Any, Any] | None, again: View | None
) -> Callable[[View], View]:
    def register(view: View) -> View:
        ROUTES.append(Route(method, path, view, needs, again))
        return view

    return register


class Outdated(Exception):
    """The form is not from this sign-in. Nothing was done."""


class Visit:
    def __init__(self, links: Links, seals: Seals, request: Request, sent: QueryParams) -> None:
        self.links, self.seals, self.request, self.sent = links, seals, request, sent
        self.now = clock.moment(clock.now())
        self.session = seals.session(request.cookies.get(seals.cookie, ""))
        self.nonce = self.session.nonce if self.session else ""
        self.staff: Key | None = None
        self.error: str | None = None

    @property
    def token(self) -> str:
        return self.links.keyring.token(self.session.tenant, self.session.credential).text if self.session else ""

    def do(self, operation: Operation[Q, R], **fields: Any) -> R:
        """Perform an operation as the signed-in credential. A field that is None is left out."""
        given = {name: value for name, value in fields.items() if value is not None}
        return perform(self.links, self.token, operation, operation.request.checked(given))

    def may(self, operation: Operation[Any, Any]) -> bool:
        """Whether to offer it. The operation itself decides whether it is allowed."""
        staff = self.staff
        return bool(staff and operation.is_for(staff.role) and operation.needs_only(staff.access))

    def permit(self, operation: Operation[Any, Any]) -> None:
        """Raise the refusal that the operation would, and audit it likewise."""
        with calling(self.links, self.token, operation):
            pass

    def text(self, name: str) -> str | None:
        return self.sent.get(name, "").strip() or None

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.sent.get(name, "").splitlines() if line.strip()]

    def day(self, name: str) -> date | None:
        try:
            return date.fromisoformat(typed) if (typed := self.text(name)) else None
        except ValueError:
            raise ValueError(f"{name}: must be a date, written like 2030-12-31") from None

    def deadline(self, name: str) -> datetime | None:
        """The end of the day that a field names."""
        day = self.day(name)
        return datetime.combine(day, time(23, 59, 59), UTC) if day else None

    def seal(self, purpose: str, value: object) -> str:
        """For a hidden field. A browser would change a plain one's line ends, and so perhaps whom it names."""
        return self.seals.seal(f"{self.nonce} {purpose}", value)

    def sealed(self, name: str) -> Any:
        if (value := self.seals.open(f"{self.nonce} {name}", self.sent.get(name, ""))) is None:
            raise Outdated
        return value

    def show(self, template: str, status: int = 200, /, **values: Any) -> Response:
        text = render(template, visit=self, now=self.now, form_token=self.seals.form_token(self.nonce), **values)
        return HTMLResponse(text, 422 if self.error and status == 200 else status)

    def go(self, path: str) -> Response:
        return RedirectResponse(path, 303)

    def set_cookie(self, response: Response, name: str, value: str, *, seconds: int | None = None) -> Response:
        secure = "https" in (self.request.url.scheme, self.request.headers.get("x-forwarded-proto"))
        response.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite="strict")
        return response


def download(content: str | bytes, name: str, media_type: str) -> Response:
    """A file to save. Its name must say nothing of a person, since browsers keep it."""
    return Response(content, headers=attachment(name), media_type=media_type)


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
