"""Why a gateway may turn a call away for the moment. Nothing is stored, and the answer says when to try again."""

from unremember.model.errors import Unavailable

# Each code's HTTP status, and what it means.
CAUSES: dict[str, tuple[int, str]] = {
    "rate_limited": (429, "This credential is making more calls than UNREMEMBER_RATE_LIMIT allows."),
    "backlog": (503, "Too many writes are waiting to be scanned or decided. Reading and forgetting still work."),
    "disk_full": (503, "A disk is nearly full, so new writes are refused. Reading and forgetting still work."),
    "overloaded": (503, "The gateway is holding as many large requests as UNREMEMBER_REQUEST_MEMORY_MB allows."),
}


class Busy(Unavailable):
    def __init__(self, cause: str, retry_after: float) -> None:
        self.cause = cause
        self.status, meaning = CAUSES[cause]
        super().__init__("gateway", f"{meaning} Nothing changed. Try again soon.", retry_after=retry_after)
