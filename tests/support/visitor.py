"""Visits the dashboard as a browser without scripts would: it keeps cookies, and sends the forms that it was given."""

from html.parser import HTMLParser
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.status, self.url, self.headers = response.status, response.url, response.headers
        self.source = response.read().decode()
        self.tags, self.links, self.forms, self._words = set(), [], [], []
        self.feed(self.source)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.add(tag)
        self.links += [attrs[name] for name in ("href", "src", "action") if name in attrs]
        if tag == "form":
            self.forms.append((attrs["action"], {}))
        elif tag == "input" and attrs.get("type") == "hidden":
            self.forms[-1][1][attrs["name"]] = attrs["value"]

    def handle_data(self, data):
        self._words.append(data)

    def hidden(self, action, nth=0):
        return [fields for each, fields in self.forms if each == action][nth]


class Visitor:
    def __init__(self, url, cookies=None):
        self.url, self.cookies, self.seen = url, CookieJar() if cookies is None else cookies, []
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))

    def open(self, path, fields=None, headers=None):
        """The response, unread. With `fields` it is a POST."""
        body = None if fields is None else urlencode(fields, doseq=True).encode()
        try:
            return self._opener.open(Request(self.url + path, body, headers or {}), timeout=60)
        except HTTPError as refusal:
            return refusal

    def get(self, path, fields=None, headers=None):
        with self.open(path, fields, headers) as response:
            self.seen.append(Page(response))
        return self.seen[-1]

    def send(self, page, action, nth=0, /, **typed):
        return self.get(action, page.hidden(action, nth) | typed)

    def sign_in(self, key):
        return self.send(self.get("/"), "/sign-in", key=key)

    def find(self, identifier):
        return self.send(self.get("/people"), "/people", identifier=identifier)

    def confirm(self, preview):
        return self.send(preview, "/confirm", understood="yes")


def signed_in(client):
    visitor = Visitor(client.url)
    assert "Sign out" in visitor.sign_in(client.token.text).text
    return visitor
