"""What privacy officers and administrators can ask for."""

from typing import Literal, Self

from pydantic import Field, model_validator

from unremember.model import limits
from unremember.model.fields import Id, Label, Moment, Name, Request, Tenant
from unremember.model.requests import Awaited, Cased, Selecting
from unremember.model.vocabulary import Origin, Role


class Person(Request):
    subject: Name
    identifiers: list[Name] = Field(default_factory=list, max_length=100, description="Emails and phone numbers.")


class Erase(Person, Cased):
    pass


class Readmit(Awaited):
    subject: Name
    case: Label | None = None


class Find(Request):
    identifier: Name = Field(description="An email, a phone number or a subject.")
    case: Label | None = None


class Access(Person):
    case: Label | None = None
    due: Moment | None = None


class Export(Request):
    subject: Name | None = Field(None, description="By default, everything of the tenant's.")
    case: Label | None = None
    after: int | None = Field(None, ge=0, lt=2**62)
    limit: int = Field(limits.PAGE, ge=1, le=limits.PAGE)


class PlaceHold(Selecting, Awaited):
    case: Label
    owner: Label | None = Field(None, description="Who answers for it. By default, the credential's label.")
    review_by: Moment | None = Field(None, description="By default, in 90 days.")


class Restrict(Awaited):
    subject: Name
    case: Label | None = None
    review_by: Moment | None = None


class Release(Awaited):
    id: Id
    dry_run: bool = False


class ReviewHold(Awaited):
    id: Id
    review_by: Moment | None = None


class Offboard(Cased):
    subject: Name
    keys: list[Id] = Field(default_factory=list, max_length=100, description="Their other credentials.")
    new_owner: Id | None = Field(None, description="The credential that takes over shared memories. By default, yours.")


class Review(Request):
    due_by: Moment | None = Field(None, description="By default, now.")
    limit: int = Field(200, ge=1, le=limits.PAGE)


class Receipts(Request):
    unfinished: bool = False
    limit: int = Field(100, ge=1, le=limits.PAGE)


class Nothing(Request):
    pass


class InTenant(Request):
    tenant: Tenant | None = Field(None, description="Only the operator may name another tenant than their own.")


class CreateKey(InTenant, Awaited):
    role: Role = "agent"
    label: Label | None = Field(None, description="Stands in the audit trail, so never a customer's name.")
    agent: Label | None = Field(None, description="Binds every write and read to this agent name.")
    subjects: list[Name] | None = Field(None, min_length=1, max_length=1000, description="By default, anyone.")
    purposes: list[Label] | None = Field(None, min_length=1, max_length=100, description="The first is the default.")
    origin: Origin = Field("user_statement", description="The highest origin that it may claim.")
    access: Literal["read", "write", "both"] = "both"
    all_subjects: bool = Field(False, description="May read across people in one call.")

    @model_validator(mode="after")
    def _fits_the_role(self) -> Self:
        if self.role == "person" and len(self.subjects or ()) != 1:
            raise ValueError("subjects: a person's key needs exactly one")
        if self.subjects and (self.all_subjects or self.role not in ("agent", "person")):
            raise ValueError("subjects: only for an agent or a person, and not with all_subjects")
        if self.purposes and self.role != "agent":
            raise ValueError("purposes: only for an agent")
        return self


class RevokeKey(InTenant, Awaited):
    id: Id


class ApplyPolicy(InTenant, Awaited):
    """From the operator with no tenant named, it sets the default: for every tenant that has none of its own."""

    text: str = Field(max_length=256 * 1024)
    confirm: bool = False
    dry_run: bool = False
