"""Credentials. A secret is refused by default, so looking random is never enough: it needs a format or a label."""

import re
from collections.abc import Iterator

from unremember.pii.findings import Finding
from unremember.pii.folding import Folded

# Each starts with a literal, which `re` finds at the speed of a substring search.
_FORMATS = {
    "-----BEGIN ": r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[\s\S]{0,200}?[A-Za-z0-9+/]{16})"
    r"(?:[^-]|-(?!----))*+(?:-----END [A-Z ]{1,40}-----)?",
    "AKIA": r"[A-Z0-9]{16}\b",
    "ASIA": r"(?=[A-Z]*\d)[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{35}",
    "ya29.": r"[\w-]{30,}",
    "GOCSPX-": r"[\w-]{24,}",
    **dict.fromkeys(["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "hf_", "npm_", "gsk_", "whsec_"], r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(["github_pat_", "glpat-", "pypi-AgE", "dop_v1_", "shpat_", "hvs.", "xapp-"], r"[\w-]{20,}"),
    **dict.fromkeys(["sk_live_", "sk_test_", "rk_live_"], r"[A-Za-z0-9]{16,}"),
    "sk-": r"(?=[\w-]{0,40}?[A-Za-z0-9]{16})[\w-]{20,}",
    "xox": r"[abeprs]-\d[\w-]{10,}",
    "unr1.": r"[\w.-]{3,100}\.[0-9a-f]{64}",  # Our own tokens.
    "SG.": r"[\w-]{20,24}\.[\w-]{40,}",
    "eyJ": r"[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]{16,}",
    "hooks.slack.com/services/": r"T\w+/B\w+/\w{20,}",
}
_TOKENS = {
    prefix: re.compile(rf"{re.escape(prefix)}(?<![A-Za-z0-9]{re.escape(prefix)}){rest}")
    for prefix, rest in _FORMATS.items()
}
_ANY_TOKEN = re.compile("|".join(map(re.escape, _FORMATS)))
_IN_URL = re.compile(r"://[^\s:/@]{0,64}:([^\s/@\[\]]{5,128})@")
_HEADER = re.compile(r"b(?:earer|(?<=authorization: b)asic) +([\w.~+/=-]{16,})")

_VALUE = (
    r"""(?:(?P<quote>["'`\u201c\u2018])(?P<quoted>[^\n"'`\u201d\u2019]{1,200})["'`\u201d\u2019]|(?P<bare>\S{1,400}))"""
)
_LINK = (
    r"""["']?(?:(?P<told>(?: (?:for|to|of|on|at) (?:\S{1,40} ){0,2}?\S{1,40})? (?:is|was|to)(?: now)?:? )"""
    r"|(?P<assigned> ?(?:=>|:=|[:=]) {0,16})| )"
)
_PASSWORD = re.compile(rf"p(?:ass(?:word|wd|phrase|code|wort)|wd|(?<![a-z]p)in(?: code| number)?){_LINK}{_VALUE}")
_KEY = re.compile(
    r"(?:api[ _-]?(?:key|token)|secret(?:[ _-]?(?:access[ _-]?)?key)?|(?:access|private|account|signing)[ _-]?key"
    rf"|(?:access|auth|refresh|session|bot)[ _-]?token|(?<![\w-])(?<!page )token){_LINK}{_VALUE}"
)
# What stands where a secret would: a placeholder, a mask, a path, or code that fetches one.
_STAND_IN = re.compile(
    r"^(?:[<{\[(%/~\\]|\$[{(]|\$[A-Z_]+$|\$[a-z_]+$|\.\.?/|[a-z]+://|arn:)"
    r"|\*{3}|•{3}|\.{3}|…|(?i:x{4}|your|redacted|placeholder)"
    r"|^[A-Za-z_][\w.]*[(\[]|^[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$|^[A-Z]+(?:_[A-Z0-9]+)+$|^[a-z]*(?:_[a-z]+)+$"
    r"|^(?i:[a-z_ -]*(?:password|passwd|pwd)[a-z_ -]*)$"
)
_MEASURE = re.compile(
    r"\d{1,3}\+?(?:[a-z]{4,})?|\d+-[\w-]+|\d\d?:\d\d\S*|(?:sha|aes|md|argon|pbkdf|base|utf)-?\d+\w*|\S+@\S+\.[a-z]+"
)
_DESCRIPTION = re.compile(
    r"[a-z]*(?:ed|ing|ly|able|ible|ful|less|ive|ous|ent|ary|ory|al|ic)|(?:in|un)?(?:correct|valid|secure|safe|known|set)"
    r"|wrong|right|weak|strong|long|short|empty|blank|fine|good|great|okay|easy|hard|simple|complex|same|secret|private"
    r"|hidden|forgotten|stolen|lost|gone|reset|ready|here|there|below|above|none|null|true|false|string|text|bytes|mine"
    r"|unique|random|default|something|nothing|what|that|this|stale|dumb|stupid|silly|tricky|rubbish|garbage|important"
    r"|better|worse|[a-z]+(?:ger|ker|ier|ter|est)|broken|written|elsewhere|somewhere|enough|again|too|undefined|varchar"
    r"|input|field|value|example|changeme|continue|proceed|login|access|enter|unlock|work|expire|change|match|object"
)


def find_secrets(text: Folded) -> Iterator[Finding]:
    for prefix in set(_ANY_TOKEN.findall(text.text)):
        for match in _TOKENS[prefix].finditer(text.text):
            if "xxxx" not in match[0].lower() or len(set(match[0])) > 16:
                yield Finding(*match.span(), "SECRET")
    for match in _IN_URL.finditer(text.text):
        if not _STAND_IN.search(match[1]) and match[1].lower() != "secret":
            yield Finding(*match.span(1), "SECRET")
    for match in _HEADER.finditer(text.lower):
        if _looks_generated(text.text[match.start(1) : match.end(1)]):
            yield Finding(*match.span(1), "SECRET")
    if any(cue in text.lower for cue in ("key", "token", "secret")):
        for match in _KEY.finditer(text.lower):
            start, value = _value(text, match)
            if _looks_generated(value):
                yield Finding(start, start + len(value), "SECRET")
    for match in _PASSWORD.finditer(text.lower):
        start, value = _value(text, match)
        if _is_password(text, match, value):
            yield Finding(start, start + len(value), "SECRET")


def _value(text: Folded, match: re.Match[str]) -> tuple[int, str]:
    start, end = match.span("quoted" if match["quote"] else "bare")
    value = text.text[start:end]
    return start, value if match["quote"] else value.rstrip(".,;:)}\"'")


def _looks_generated(value: str) -> bool:
    if len(value) < 12 or not re.fullmatch(r"[\w.~+/=!@#$%^&*-]+", value) or _STAND_IN.search(value):
        return False
    # Names of things, such as prod-db-credentials-2, have few changes between letters, capitals and digits.
    return len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}", value)) >= 2


def _is_password(text: Folded, match: re.Match[str], value: str) -> bool:
    before, plain = text.line_before(match.start()), value.lower().rstrip("!?")
    stated = bool(match["assigned"] or match["told"])
    if len(value) < 4 or _STAND_IN.search(value) or _MEASURE.fullmatch(plain) or _DESCRIPTION.fullmatch(plain):
        return False
    if (match["told"] or "").endswith(" to ") and not re.search(r"chang|set|updat", before):
        return False  # "Send the password to …"
    if match[0].startswith("pin"):
        owned = re.search(r"\b(?:my|his|her|card|bank|atm|sim|door)[ _]$", before) or (stated and not before)
        return bool(owned) and value.isdigit() and len(value) <= 8
    if match["quote"]:
        return stated and (" " not in value or match[0].startswith("passphrase"))
    if match["assigned"] and re.fullmatch(r"(?:new_?)?(?:password|pass|pwd?)\d", value):
        return False  # A variable.
    if re.search(r"[\d@#$%^&*+]", value):
        return stated or (len(value) >= 6 and re.search(r"[a-z].*\d", plain) is not None and "-" not in plain)
    # A plain word counts only where nothing else can be meant: as a whole setting, or in "my password is …".
    if not plain.isalpha() or len(plain) < 5:
        return False
    ends_line = not text.after(match.end()).strip()
    if match["assigned"]:
        is_setting = re.fullmatch(r"(?:export )?[\w-]*", before) and " = " not in match[0]
        return bool(is_setting) and ends_line and match["bare"][-1].isalpha()
    whose = re.search(r"\b(?:my|our|his|her|wi-?fi|admin|root)(?: \w+)? $", before)
    return bool(whose) and stated and (ends_line or match["bare"][-1] in ".,")
