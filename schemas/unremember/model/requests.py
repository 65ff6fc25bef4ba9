"""What agents and applications can ask for."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from unremember.model import limits
from unremember.model.draft import Draft
from unremember.model.fields import (
    ContentField,
    Duration,
    Id,
    Ids,
    Label,
    Metadata,
    Moment,
    Name,
    Query,
    Request,
    Revision,
    Timeout,
)
from unremember.model.vocabulary import Origin, Type
from unremember.model.where import conditions


def _where(where: dict[str, Any]) -> dict[str, Any]:
    conditions(where)
    return where


Where = Annotated[dict[str, Any], AfterValidator(_where)]


class Awaited(Request):
    """A request that the gate decides. When `timeout` passes first, it is pending and still takes effect."""

    timeout: Timeout = 30


class NamesSubject(Request):
    subject: Name | None = None

    @model_validator(mode="after")
    def _subject_is_not_null(self) -> Self:
        # A variable that is None by accident must not quietly change whose memories a call touches.
        if self.subject is None and "subject" in self.model_fields_set:
            raise ValueError("subject: must not be None. Leave it out for shared memories")
        return self


class Item(Draft, NamesSubject):
    pass


class Remember(Item, Awaited):
    pass


class RememberMany(Awaited):
    items: list[dict[str, Any]] = Field(
        max_length=limits.BATCH, description="Each has the fields of `remember`. A wrong one is refused on its own."
    )


class Correct(Awaited):
    id: Id
    content: ContentField
    metadata: Metadata | None = Field(None, description="By default, the metadata stays as it is.")
    origin: Origin | None = Field(None, description="Can lower the memory's trust, and never raises it.")
    if_revision: Revision | None = None
    purge_old: bool = Field(False, description="Also purge the earlier revisions.")
    idempotency_key: Name | None = None


class Reading(Request):
    agent: Label | None = Field(None, description="Who receives the memories. Receipts name it.")
    purpose: Label | None = None


class Scoped(Reading, NamesSubject):
    all_subjects: bool = False
    where: Where | None = Field(None, description="Conditions on metadata.")
    content_where: Where | None = Field(None, description="The same, on JSON content.")
    as_of: Moment | None = Field(None, description="What was valid at that time, among what is still kept.")
    types: list[Type] | None = None
    thread: Name | None = None
    source: Name | None = None
    key_prefix: Name | None = None

    @model_validator(mode="after")
    def _has_one_scope(self) -> Self:
        if self.all_subjects and self.subject is not None:
            raise ValueError("give either subject or all_subjects, not both")
        return self


class Recall(Scoped):
    query: Query
    limit: int = Field(10, ge=1, le=limits.PAGE)


class Context(Scoped):
    query: Query
    max_tokens: int = Field(1500, ge=1, le=1_000_000)


class Listing(Scoped):
    after: int | None = Field(None, ge=0, lt=2**62, description="The `next` of the page before.")
    limit: int = Field(200, ge=1, le=limits.PAGE)
    newest_first: bool = False
    status: Literal["stale", "conflicted"] | None = Field(None, description="Only what needs regenerating or settling.")


class Get(Reading):
    id: Id


class Recheck(Reading):
    ids: Ids


class Keys(NamesSubject):
    """Names values that were written with `replace`."""

    keys: list[Name] = Field(min_length=1, max_length=limits.BATCH)
    type: Type = "shared_state"


class GetValues(Keys, Reading):
    pass


class DeleteValues(Keys, Awaited):
    purpose: Label | None = None
    if_revision: Revision | None = None


class Cased(Awaited):
    case: Label | None = Field(None, description="Your reference for the request. It stands in the audit trail.")
    due: Moment | None = Field(None, description="When the request must be finished.")
    dry_run: bool = Field(False, description="Say what would go, and change nothing.")


class Selecting(NamesSubject):
    """Chooses the memories that match all that is given."""

    ids: Ids | None = None
    source: Name | None = None
    thread: Name | None = None
    agent: Label | None = None

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if not (self.ids or self.source or self.thread or self.agent or self.subject) or self.ids == []:
            raise ValueError("name what you mean: ids, a source, a thread, an agent or a subject")
        for name in ("ids", "source", "thread", "agent"):
            # Dropping a condition would widen the request.
            if name in self.model_fields_set and getattr(self, name) is None:
                raise ValueError(f"{name}: must not be None. Leave it out")
        return self


class Forget(Selecting, Cased):
    tombstone: bool = Field(True, description="False lets the same content be learned again, as after a plain delete.")


class Lookup(Request):
    id: Id


class Renew(Lookup, Awaited):
    ttl: Duration | None = None


class Resolve(Lookup, Awaited):
    pass


class MarkTurns(Awaited):
    ids: Ids
    stage: Literal["extracting", "extracted"]
