"""Errors, named by the reaction that they ask for. No message ever holds a user's text."""

from unremember.model.reasons import Reason


class UnrememberError(Exception):
    """The base of every error that is not a plain ValueError."""


class Refused(UnrememberError):
    """The request was understood and declined. Nothing changed; `reason` is a stable code."""

    def __init__(self, reason: Reason | str, message: str | None = None, *, count: int | None = None) -> None:
        self.reason = Reason(reason)
        self.message = message or self.reason.advice
        self.count = count
        super().__init__(f"{self.reason}: {self.message}")


class Pending(UnrememberError):
    """The request is safe in Kafka and not decided yet. It will take effect once, without being sent again."""

    def __init__(self, id: str) -> None:
        self.id = id
        super().__init__(f"{id} is queued and was not decided in time. It is not lost: look it up later.")


class Unavailable(UnrememberError):
    """Something that the call needs is down, behind or busy. A retry with the same idempotency key is safe."""

    def __init__(self, service: str, message: str | None = None, *, retry_after: float = 1.0) -> None:
        self.service = service
        self.retry_after = retry_after
        super().__init__(message or f"{service} is not reachable. Check `unremember status`, then try again.")


class Misconfigured(UnrememberError):
    """The deployment is set up wrongly, and an operator has to mend it. Retrying does not help."""
