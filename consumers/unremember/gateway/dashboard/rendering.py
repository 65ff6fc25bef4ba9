"""Templates and assets. Every value is escaped, and a name that a template does not know is an error."""

import hashlib
from base64 import b64encode
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from unremember.gateway.dashboard import wording
from unremember.model import operations, oversight

_HERE = Path(__file__).parent
# The only script. Without it, the button stays hidden and the browser's own Print does the same.
_PRINT = 'const b = document.getElementById("print"); b.hidden = false; b.onclick = () => print();'
PRINT_HASH = f"sha256-{b64encode(hashlib.sha256(_PRINT.encode()).digest()).decode()}"


class Asset(NamedTuple):
    path: str
    content: bytes
    media_type: str


def _asset(name: str, media_type: str) -> Asset:
    content = (_HERE / name).read_bytes()
    return Asset(f"/assets/{hashlib.sha256(content).hexdigest()[:12]}/{name}", content, media_type)


ASSETS = {"style": _asset("style.css", "text/css"), "icon": _asset("icon.svg", "image/svg+xml")}

_templates = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= wording.FILTERS
_templates.globals |= {
    "assets": ASSETS,
    "words": wording,
    "op": operations,
    "o": oversight,
    "print_script": Markup(_PRINT),
}


def prepare() -> None:
    """Compile every template, so that no visitor waits for that."""
    for name in _templates.list_templates():
        _templates.get_template(name)


def render(template: str, /, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)
