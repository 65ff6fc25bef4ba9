"""A memory as its writer describes it. Every way of writing checks its input with this one model."""

import secrets
from typing import Self

from pydantic import Field, model_validator

from unremember.model import limits
from unremember.model.content import as_text
from unremember.model.fields import ContentField, Duration, Id, Label, Metadata, Moment, Name, Request, Revision
from unremember.model.vocabulary import Derivation, Origin, Type


class Draft(Request):
    content: ContentField
    metadata: Metadata = Field(default_factory=dict, description="Inert, but scanned. `where` filters on it.")
    key: Name | None = Field(None, description="The fact that it states. A newer value of it supersedes this one.")
    type: Type = "semantic"
    subject: Name | None = Field(None, description="Whose personal memory it is. Leave it out for a shared one.")
    about: list[Name] = Field(default_factory=list, max_length=limits.ABOUT, description="Others that it describes.")
    shared: bool = Field(False, description="Confirms that a merge of several people's memories becomes shared.")
    agent: Label | None = None
    pipeline: Label | None = None
    thread: Name | None = None
    origin: Origin | None = Field(None, description="By default `agent_inference`, or the credential's cap if lower.")
    source: Name | None = Field(None, description="An outside id, such as a ticket or a document.")
    derived_from: list[Id] = Field(default_factory=list, max_length=limits.SOURCES)
    derivation: Derivation | None = None
    purpose: Label | None = Field(None, description="By default that of its sources, or else the credential's.")
    valid_from: Moment | None = None
    valid_to: Moment | None = None
    ttl: Duration | None = Field(None, description="Shortens the retention that the policies give; never extends it.")
    expires_at: Moment | None = Field(None, description="Like `ttl`, as a moment.")
    recorded_at: Moment | None = Field(None, description="When another store recorded it. Retention runs from then.")
    imported: bool = Field(False, description="It comes from another store, so it is never a person's new statement.")
    replace: bool = Field(False, description="Overwrite the value under `key`, and keep no history of it.")
    if_revision: Revision | None = Field(None, description="Replace only this revision; 0 means only if absent.")
    idempotency_key: Name = Field(default_factory=lambda: secrets.token_hex(16), description="Makes a retry safe.")

    @property
    def replaces(self) -> bool:
        return self.replace or (self.type == "shared_state" and self.key is not None)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        limit = limits.CHECKPOINT_CHARS if self.type == "checkpoint" else limits.CONTENT_CHARS
        if len(as_text(self.content)) > limit:
            raise ValueError(f"content: must be at most {limit:,} characters. Split it into several memories")
        if self.shared and self.subject is not None:
            raise ValueError("a memory is either shared or has a subject, not both")
        if self.valid_from and self.valid_to and self.valid_to <= self.valid_from:
            raise ValueError("valid_to: must be after valid_from")
        if self.derivation and not self.derived_from:
            raise ValueError("derivation: needs derived_from")
        if self.replace and self.key is None:
            raise ValueError("replace: needs a key")
        if self.if_revision is not None and not self.replaces:
            raise ValueError("if_revision: applies only to a value that is replaced. See `correct` and `state.put`")
        return self
