"""The policies in force, and how they came to be."""

from difflib import unified_diff

from starlette.responses import Response

from unremember.engine.step import policies_from
from unremember.gateway.dashboard.visit import Visit, page
from unremember.model import operations as op
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.rules.policy import DEFAULT_RETENTION


@page("/policies", op.POLICIES)
def in_force(visit: Visit) -> Response:
    versions = visit.do(op.POLICIES)
    return visit.show("policies", versions=versions, file=policies_from(versions[0].text), default=DEFAULT_RETENTION)


@page("/policies/{version:int}", op.POLICIES)
def one_version(visit: Visit) -> Response:
    versions = [each for each in visit.do(op.POLICIES) if each.version <= visit.request.path_params["version"]]
    if not versions or versions[0].version != visit.request.path_params["version"]:
        raise Refused(Reason.NOT_FOUND)
    version, *earlier = versions
    changes = list(unified_diff(earlier[0].text.splitlines(), version.text.splitlines(), n=4))[3:] if earlier else []
    return visit.show("policy_version", version=version, changes=changes)
