"""Marks: keyed tokens that stand for a person, a source, a thread or a text wherever content may not go.

A memory carries the marks of everything by which it can be found. Forgetting, erasing, holding and restricting all
select by marks, so none of them needs the text, and the ledger never holds it.
"""

import hashlib
import hmac
import unicodedata


class Marker:
    """Makes one tenant's marks: HMAC-SHA-256 under the tenant's key, cut to 128 bits, in hex."""

    def __init__(self, key: bytes) -> None:
        self._keyed = hmac.new(key, digestmod=hashlib.sha256)

    def mark(self, kind: str, *parts: str | None) -> str:
        keyed = self._keyed.copy()
        # Lengths keep ("ab", "c") apart from ("a", "bc"), and None apart from "".
        keyed.update("".join([kind, *["|" if part is None else f"|{len(part)}:{part}" for part in parts]]).encode())
        return keyed.hexdigest()[:32]

    def scope(self, subject: str | None) -> str:
        """Whose personal memory it is. None stands for the shared scope."""
        return self.mark("scope", _composed(subject))

    def person(self, name: str) -> str:
        """Whom it concerns, as its subject or in `about`."""
        return self.mark("person", _composed(name))

    def identifier(self, normalised: str) -> str:
        return self.mark("identifier", normalised)

    def source(self, source: str) -> str:
        return self.mark("source", _composed(source))

    def thread(self, thread: str) -> str:
        return self.mark("thread", _composed(thread))

    def agent(self, agent: str) -> str:
        return self.mark("agent", agent)

    def author(self, credential: str) -> str:
        return self.mark("author", credential)

    def fact(self, subject: str | None, key: str) -> str:
        """The fact that a memory states. Memories with the same mark supersede or contradict each other."""
        return self.mark("fact", _composed(subject), _composed(key))

    def value(self, subject: str | None, type: str, purpose: str, key: str) -> str:
        """A place that holds one value, which the next one replaces."""
        return self.mark("value", _composed(subject), type, purpose, key)

    def request(self, credential: str, subject: str | None, request_id: str) -> str:
        """Names a request's outcome, and is the id of the memory that it creates."""
        return self.mark("request", credential, subject, request_id)

    def wording(self, text: str) -> str:
        """A text regardless of its case, spacing and Unicode form."""
        folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
        return self.mark("wording", "".join(folded.translate(_INVISIBLE).split()))


_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))


def _composed(name: str | None) -> str | None:
    # "Zoë" typed on a Mac and on a PC is one person: an erasure must reach both.
    return name if name is None else unicodedata.normalize("NFC", name)
