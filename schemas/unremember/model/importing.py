"""What an import asks before it writes anything."""

from datetime import datetime, timedelta

from pydantic import Field

from unremember.model import limits
from unremember.model.fields import Ids, Label, Request
from unremember.model.operations import REMEMBER, Operation
from unremember.model.results import Result
from unremember.model.vocabulary import Type


class Kind(Request):
    """What decides a memory's policy, short of what the scan will find in its text."""

    type: Type = "semantic"
    agent: Label | None = None
    purpose: Label | None = None
    personal: bool = Field(False, description="It has a subject, or is about someone.")


class Preview(Request):
    kinds: list[Kind] = Field(default_factory=list, max_length=limits.BATCH)
    ids: Ids = Field(default_factory=list, description="Ids from an export, which may be this tenant's own.")


class Retention(Result):
    length: timedelta
    has_policy: bool


class Previewed(Result):
    now: datetime
    retentions: list[Retention] = Field(description="One for each of `kinds`.")
    present: list[str] = Field(description="Those of `ids` that are stored here.")
    gone: list[str] = Field(description="Those of `ids` that were stored here, and are forgotten, expired or hidden.")


PREVIEW_IMPORT = Operation("import/preview", Preview, Previewed, "write", REMEMBER.roles, "What an import would get")
