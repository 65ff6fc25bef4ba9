"""Operations: the gateway serves them, the client calls them, and rights are checked against them."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from unremember.model import governing as g
from unremember.model import requests as q
from unremember.model import results as r
from unremember.model.fields import Request
from unremember.model.vocabulary import EVERYONE, OFFICER, OVERSEERS, OWNERS, READERS, STEWARDS, WRITERS, Role

Q = TypeVar("Q", bound=Request)
R = TypeVar("R")


@dataclass(frozen=True)
class Operation(Generic[Q, R]):
    name: str
    request: type[Q]
    result: type[R]
    access: Literal["read", "write", "any"]
    roles: tuple[Role, ...]
    summary: str

    @property
    def path(self) -> str:
        # Every call is a POST with a JSON body, which keeps people's identifiers out of URLs and access logs.
        return f"/v1/{self.name}"

    def is_for(self, role: Role) -> bool:
        return role == "admin" or role in self.roles

    def needs_only(self, access: str) -> bool:
        return self.access == "any" or access in ("both", self.access)


_MAYBE_RECORD: type[r.Record | None] = r.Record | None  # type: ignore[assignment]

# fmt: off
REMEMBER = Operation("remember", q.Remember, r.Record, "write", WRITERS, "Store a memory")
REMEMBER_MANY = Operation("remember_many", q.RememberMany, list[r.Outcome], "write", WRITERS, "Store many")
CORRECT = Operation("correct", q.Correct, r.Record, "write", WRITERS, "Give a memory a new revision")
RECALL = Operation("recall", q.Recall, list[r.Record], "read", READERS, "Search")
CONTEXT = Operation("context", q.Context, r.PackedContext, "read", READERS, "Pack evidence for a prompt")
GET = Operation("get", q.Get, _MAYBE_RECORD, "read", READERS, "Read one memory")
LIST = Operation("list", q.Listing, r.Page, "read", READERS, "Read a page of memories")
RECHECK = Operation("recheck", q.Recheck, list[str], "read", READERS, "Which ids may still be used")
EXPLAIN = Operation("explain", q.Get, r.Explanation, "read", READERS, "A memory's history and rules")
GET_VALUES = Operation("values/get", q.GetValues, list[r.Record], "read", READERS, "Read values by key")
DELETE_VALUES = Operation("values/delete", q.DeleteValues, r.Receipt, "write", WRITERS, "Delete values by key")
MARK_TURNS = Operation("turns/mark", q.MarkTurns, r.Counted, "write", ("agent",), "Record extraction's progress")
FORGET = Operation("forget", q.Forget, r.Receipt, "write", OWNERS, "Forget, with all that was derived")
RENEW = Operation("renew", q.Renew, r.Record, "write", OWNERS, "Restart a memory's retention")
RESOLVE = Operation("resolve", q.Resolve, r.Record, "write", READERS, "Settle a conflict in a memory's favour")
RECEIPT = Operation("receipt", q.Lookup, r.Receipt, "any", EVERYONE, "Follow a receipt")

ERASE = Operation("erase", g.Erase, r.Receipt, "write", OFFICER, "Erase a person")
READMIT = Operation("readmit", g.Readmit, r.Counted, "write", OFFICER, "Accept writes about a person again")
FIND = Operation("find", g.Find, list[r.Occurrence], "read", OFFICER, "Under which subjects an identifier occurs")
ACCESS = Operation("access", g.Access, r.AccessReport, "read", OFFICER, "All that is stored about a person")
EXPORT = Operation("export", g.Export, r.Page, "read", OFFICER, "Read a page of an export")
HOLD = Operation("holds/place", g.PlaceHold, r.Hold, "write", OFFICER, "Keep memories from destruction")
RESTRICT = Operation("holds/restrict", g.Restrict, r.Hold, "write", OFFICER, "Hide and keep a person's memories")
RELEASE = Operation("holds/release", g.Release, r.Released, "write", OFFICER, "End a hold or restriction")
REVIEW_HOLD = Operation("holds/review", g.ReviewHold, r.Hold, "write", OFFICER, "Move a hold's review date")
HOLDS = Operation("holds/list", g.Nothing, list[r.Hold], "read", OVERSEERS, "Holds and restrictions in force")
OFFBOARD = Operation("offboard", g.Offboard, r.Offboarded, "write", OFFICER, "End a person's access and memories")
REVIEW = Operation("review", g.Review, r.ReviewQueue, "read", STEWARDS, "What is due for review")
RECEIPTS = Operation("receipts", g.Receipts, list[r.Receipt], "read", OVERSEERS, "The latest receipts")

CREATE_KEY = Operation("keys/create", g.CreateKey, r.Key, "write", (), "Create a credential")
REVOKE_KEY = Operation("keys/revoke", g.RevokeKey, r.Key, "write", (), "Revoke a credential")
KEYS = Operation("keys/list", g.InTenant, list[r.Key], "read", OVERSEERS, "A tenant's credentials")
APPLY_POLICY = Operation("policies/apply", g.ApplyPolicy, r.PolicyChange, "write", (), "Apply a policy file")
POLICIES = Operation("policies/list", g.InTenant, list[r.PolicyVersion], "read", OVERSEERS, "Policies, newest first")
# fmt: on
