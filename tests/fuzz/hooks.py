"""Adjusts the requests that schemathesis makes, so that they get further."""

import random
from collections import defaultdict

import schemathesis

_ids = defaultdict(list)
_random = random.Random(0)
_MADE_BY = {"/v1/remember": "memory", "/v1/holds/place": "hold", "/v1/holds/restrict": "hold", "/v1/forget": "receipt"}


@schemathesis.hook
def after_call(context, case, response):
    if response.status_code == 200 and case.path in _MADE_BY and (id := response.json()["id"]):
        _ids[_MADE_BY[case.path]].append(id)


@schemathesis.hook
def before_call(context, case, kwargs):
    if not isinstance(case.body, dict):
        return
    # A long poll waits for as long as it is asked to, which is no hang.
    for name in case.body.keys() & {"timeout", "wait"}:
        if isinstance(case.body[name], int | float) and 1 < case.body[name] <= 3600:
            case.body[name] = 1
    # An id cannot be guessed, so half of the requests get one that an earlier answer held.
    kind = "hold" if case.path.startswith("/v1/holds/re") else "receipt" if "receipt" in case.path else "memory"
    if _ids[kind] and _random.random() < 0.5:
        for name in case.body.keys() & {"id", "ids", "derived_from"}:
            id = _random.choice(_ids[kind])
            case.body[name] = id if name == "id" else [id]
