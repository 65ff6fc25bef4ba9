"""Operations: the gateway serves them, the client calls them, and rights are checked against them."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from unremember.model import governing as g
from unremember.model import requests as q
from unremember.model import results as r
from unremember.model.fields import Request
from unremember.model.vocabulary import Role

Q = TypeVar("Q", bound=Request)
R = TypeVar("R")


@dataclass(frozen=True)
class Operation(Generic[Q, R]):
    name: str
    request: type[Q]
    result: type[R]
    access: Literal["read", "write", "any"]
    roles: tuple[Role, ...]  # An admin does all.
    summary: str

    @property
    def path(self) -> str:
        # Every call is a POST with a JSON body, which keeps people's identifiers out of URLs and access logs.
        return f"/v1/{self.name}"


_READERS: tuple[Role, ...] = ("agent", "person", "maintainer")
_WRITERS: tuple[Role, ...] = ("agent", "maintainer")
_OWNERS: tuple[Role, ...] = ("agent", "person", "maintainer", "officer")
_STEWARDS: tuple[Role, ...] = ("maintainer", "officer")
_OFFICER: tuple[Role, ...] = ("officer",)
_OVERSEERS: tuple[Role, ...] = ("officer", "auditor")
_MAYBE_RECORD: type[r.Record | None] = r.Record | None  # type: ignore[assignment]

# fmt: off
REMEMBER = Operation("remember", q.Remember, r.Record, "write", _WRITERS, "Store a memory")
REMEMBER_MANY = Operation("remember_many", q.RememberMany, list[r.Outcome], "write", _WRITERS, "Store many")
CORRECT = Operation("correct", q.Correct, r.Record, "write", _WRITERS, "Give a memory a new revision")
RECALL = Operation("recall", q.Recall, list[r.Record], "read", _READERS, "Search")
CONTEXT = Operation("context", q.Context, r.PackedContext, "read", _READERS, "Pack evidence for a prompt")
GET = Operation("get", q.Get, _MAYBE_RECORD, "read", _READERS, "Read one memory")
LIST = Operation("list", q.Listing, r.Page, "read", _READERS, "Read a page of memories")
RECHECK = Operation("recheck", q.Recheck, list[str], "read", _READERS, "Which ids may still be used")
EXPLAIN = Operation("explain", q.Get, r.Explanation, "read", _READERS, "A memory's history and rules")
GET_VALUES = Operation("values/get", q.GetValues, list[r.Record], "read", _READERS, "Read values by key")
DELETE_VALUES = Operation("values/delete", q.DeleteValues, r.Receipt, "write", _WRITERS, "Delete values by key")
MARK_TURNS = Operation("turns/mark", q.MarkTurns, r.Counted, "write", ("agent",), "Record extraction's progress")
FORGET = Operation("forget", q.Forget, r.Receipt, "write", _OWNERS, "Forget, with all that was derived")
RENEW = Operation("renew", q.Renew, r.Record, "write", _OWNERS, "Restart a memory's retention")
RESOLVE = Operation("resolve", q.Resolve, r.Record, "write", _READERS, "Settle a conflict in a memory's favour")
RECEIPT = Operation("receipt", q.Lookup, r.Receipt, "any", (*_OWNERS, "auditor"), "Follow a receipt")

ERASE = Operation("erase", g.Erase, r.Receipt, "write", _OFFICER, "Erase a person")
READMIT = Operation("readmit", g.Readmit, r.Counted, "write", _OFFICER, "Accept writes about a person again")
FIND = Operation("find", g.Find, list[r.Occurrence], "read", _OFFICER, "Under which subjects an identifier occurs")
ACCESS = Operation("access", g.Access, r.AccessReport, "read", _OFFICER, "All that is stored about a person")
EXPORT = Operation("export", g.Export, r.Page, "read", _OFFICER, "Read a page of an export")
HOLD = Operation("holds/place", g.PlaceHold, r.Hold, "write", _OFFICER, "Keep memories from destruction")
RESTRICT = Operation("holds/restrict", g.Restrict, r.Hold, "write", _OFFICER, "Hide and keep a person's memories")
RELEASE = Operation("holds/release", g.Release, r.Released, "write", _OFFICER, "End a hold or restriction")
REVIEW_HOLD = Operation("holds/review", g.ReviewHold, r.Hold, "write", _OFFICER, "Move a hold's review date")
HOLDS = Operation("holds/list", g.Nothing, list[r.Hold], "read", _OVERSEERS, "Holds and restrictions in force")
OFFBOARD = Operation("offboard", g.Offboard, r.Offboarded, "write", _OFFICER, "End a person's access and memories")
REVIEW = Operation("review", g.Review, r.ReviewQueue, "read", _STEWARDS, "What is due for review")
RECEIPTS = Operation("receipts", g.Receipts, list[r.Receipt], "read", _OVERSEERS, "The latest receipts")

CREATE_KEY = Operation("keys/create", g.CreateKey, r.Key, "write", (), "Create a credential")
REVOKE_KEY = Operation("keys/revoke", g.RevokeKey, r.Key, "write", (), "Revoke a credential")
KEYS = Operation("keys/list", g.InTenant, list[r.Key], "read", _OVERSEERS, "A tenant's credentials")
APPLY_POLICY = Operation("policies/apply", g.ApplyPolicy, r.PolicyChange, "write", (), "Apply a policy file")
POLICIES = Operation("policies/list", g.InTenant, list[r.PolicyVersion], "read", _OVERSEERS, "Policies, newest first")
# fmt: on
