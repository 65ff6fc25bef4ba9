"""Email addresses, on any domain: a private one is as personal as a public one."""

import re
import unicodedata
from collections.abc import Iterator

from unremember.pii.findings import Finding
from unremember.pii.folding import Folded

# Scripts that put no space between words are left out, or the words around an address would become part of it.
_LETTER = r"a-z0-9\u00c0-\u024f\u0300-\u052f\u1e00-\u1eff"
_DOMAIN = re.compile(rf"(?:@|%40)((?:[{_LETTER}-]{{1,63}}\.){{1,8}}(?:xn--[a-z0-9-]+|(?:(?!\d)[{_LETTER}]){{2,24}}))")
# Matched against the reversed text before the @, so that the work does not depend on the rest of the text.
_MAILBOX = re.compile(rf"[{_LETTER}_.+'-]{{0,63}}[{_LETTER}_]")
_FILE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|js|css|json|service|socket|timer)$")
_URL_USER = re.compile(r"://[^\s/@]*$")


def find_emails(text: Folded) -> Iterator[Finding]:
    if "@" not in text.lower and "%40" not in text.lower:
        return
    for domain in _DOMAIN.finditer(text.lower):
        before = text.lower[max(domain.start() - 96, 0) : domain.start()]
        mailbox = _MAILBOX.match(before[::-1].partition("..")[0])
        if mailbox and mailbox[0] != "tig" and not _FILE.search(domain[1]) and not _URL_USER.search(before):
            yield Finding(domain.start() - mailbox.end(), domain.end(), "EMAIL_ADDRESS")


def email_form(address: str) -> str:
    """Dots and +tags are kept: on many domains they tell two people apart."""
    return "email:" + unicodedata.normalize("NFC", address.lower().replace("%40", "@"))
