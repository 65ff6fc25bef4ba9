"""Writes docs/reference.md from the code: python -m tests.operations.reference"""

import re
from pathlib import Path

from unremember.gateway import handlers, metrics  # noqa: F401 (importing the handlers registers them)
from unremember.gateway.answers import REFUSED, STATUS
from unremember.gateway.busy import CAUSES
from unremember.gateway.call import HANDLERS
from unremember.gateway.gauges import GAUGES, PREFIX
from unremember.model import limits
from unremember.model.reasons import Reason
from unremember.model.settings import Settings

PAGE = Path(__file__).parents[2] / "docs/reference.md"

# These defaults depend on the machine.
_COMPUTED = {
    "kafka_options": "",
    "keyring": "`keyring.json` in the home",
    "vault": "`vault` in the home",
    "cache": "`~/.cache/unremember`",
}
_UNITS = {"CHARS": " characters", "SECONDS": " s"}


def table(columns, rows):
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def settings():
    for name, field in Settings.model_fields.items():
        plain = "" if field.default in (None, "") else f"`{field.default}`"
        yield f"`UNREMEMBER_{name.upper()}`", _COMPUTED[name] if field.default_factory else plain, field.description


def stated_limits():
    comments = dict(re.findall(r"^(\w+) = .*  # (.*)$", Path(limits.__file__).read_text(), re.MULTILINE))
    for name, value in ((name, value) for name, value in vars(limits).items() if name.isupper()):
        unit = name.rpartition("_")[2]
        size = f"{value // 2**20} MB" if value >= 2**20 else f"{value // 2**10} KB"
        yield size if unit == "BYTES" else f"{value:,}{_UNITS.get(unit, '')}", comments.get(name, name)


def all_metrics():
    for metric, suffix in ((metrics.SECONDS, ""), (metrics.REFUSALS, "_total")):
        (family,) = metric.describe()
        yield f"`{family.name}{suffix}`", family.type, ", ".join(metric._labelnames), family.documentation
    for name, (label, meaning) in GAUGES.items():
        yield f"`{PREFIX}{name}`", "gauge", label or "", meaning


def page():
    reasons = ((f"`{each.value}`", STATUS.get(each.value, REFUSED), each.advice) for each in Reason)
    causes = ((f"`{cause}`", *said) for cause, said in CAUSES.items())
    calls = sorted((f"`{each.path}`", ", ".join(each.roles), each.summary) for each, _ in HANDLERS.values())
    return f"""# Reference

Settings, limits, refusal reasons, HTTP calls and metrics. `python -m tests.operations.reference` writes this page from
the code, and a test fails when the two differ.

## Settings

Each is an environment variable, and an empty one counts as unset. A client reads only these three:

| Variable | Default | Meaning |
| --- | --- | --- |
| `UNREMEMBER_URL` | the local stack's | The gateway. |
| `UNREMEMBER_TOKEN` | the local stack's operator | The credential. |
| `UNREMEMBER_HOME` | `~/.unremember` | The home: the folder of the local stack. |

`init`, `worker`, `serve` and an operator's commands read these. Without `UNREMEMBER_KAFKA` they use the local stack's
settings, if there is one.

{table(["Variable", "Default", "Meaning"], settings())}

## Limits

Input beyond a limit is refused before it reaches Kafka.

{table(["At most", "Of"], stated_limits())}

## Refusal reasons

Over HTTP every error is `{{"reason": ..., "message": ...}}`. The Python client raises `Refused` with the `reason`, or
`ValueError` for `invalid`. A request that is too slow or too large is `invalid` with the status 408, 413 or 431.

{table(["Reason", "Status", "Meaning"], reasons)}

These ask for a retry, and the answer's `Retry-After` says when. The client raises `Unavailable` with `retry_after`.

{table(["Reason", "Status", "Meaning"], causes)}
| `unavailable` | 503 | The `service` named is down or behind. A retry with the same idempotency key is safe. |

`pending` (202, and `Pending` in the client) is no refusal: the request is in Kafka, and takes effect once without being
sent again. `error` (500) is a fault of the gateway's.

## HTTP calls

Each is a POST with a JSON body and `Authorization: Bearer <token>`. An `admin` may make them all. `/openapi.json` has
their fields, and the routes of the audit trail.

{table(["Path", "Other roles", "Does"], calls)}

## Metrics

A gateway's `/metrics` has these, beside the usual `process_*` and `python_*`. The first two count that gateway's own
calls. The gauges describe the whole deployment, so take their `max` over the gateways.

{table(["Metric", "Type", "Label", "Meaning"], all_metrics())}
"""


if __name__ == "__main__":
    PAGE.write_text(page())
