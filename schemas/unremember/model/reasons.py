"""Why a request was refused: a stable code for programs, and advice for people."""

from enum import StrEnum


class Reason(StrEnum):
    advice: str

    def __new__(cls, code: str, advice: str = "") -> "Reason":
        reason = str.__new__(cls, code)
        reason._value_ = code
        reason.advice = advice
        return reason

    INVALID = "invalid", "The request is malformed or beyond a limit. Nothing was stored."
    UNSIGNED = "unsigned", "The write has no valid signature. Sign it with a token from `unremember key create`."
    UNAUTHENTICATED = "unauthenticated", "The token is missing, wrong or revoked. Ask for a new one."
    FORBIDDEN = "forbidden", "This credential's role, subjects or purposes do not allow that."
    ORIGIN_TOO_HIGH = "origin_too_high", "This credential may not claim that origin. Use a lower one."
    UNSCANNABLE = "unscannable", "The text could not be scanned for personal data, so it was not stored."
    SECRET = "secret", "The text holds what looks like a password, key or token. Remove it and write again."
    PII_REFUSED = "pii_refused", "A policy refuses a category of personal data that the text holds."
    POLICY_CHANGED = "policy_changed", "The scanning rules changed while the write was queued. Send it again."
    EMBEDDER_CHANGED = "embedder_changed", "The embedder differs from the recorded one. See `rebuild --reembed`."
    FORGOTTEN = "forgotten", "The write was sent before a request to forget that covers it."
    SUBJECT_ERASED = "subject_erased", "This person was erased. If they have come back, an officer can `readmit` them."
    RESTRICTED = "restricted", "Processing of this person's data is restricted until an officer releases it."
    TOMBSTONED = "tombstoned", "This was forgotten or has expired. Only the person's own new statement brings it back."
    EXPIRED = "expired", "The memory's deadline has passed already, so it was not stored."
    GONE = "gone", "The memory that this request wrote earlier has been forgotten or has expired."
    IDEMPOTENCY_CONFLICT = "idempotency_conflict", "This idempotency key was used for other content. Use a new one."
    UNKNOWN_SOURCE = "unknown_source", "A memory in `derived_from` does not exist, or this credential cannot read it."
    SOURCE_REVOKED = "source_revoked", "A memory in `derived_from` has been forgotten or has expired."
    MIXED_SUBJECTS = "mixed_subjects", "The sources are another person's, or several people's. See `shared=True`."
    MIXED_PURPOSES = "mixed_purposes", "The sources serve other purposes. A maintainer can name a new one."
    OUTRANKED = (
        "outranked",
        "The value under this key has a higher origin, and stays. To overrule it, give `if_revision`.",
    )
    NOT_YET_VALID = (
        "not_yet_valid",
        "A value replaces the last one at once, so it cannot start later. Use a keyed fact.",
    )
    NOT_CURRENT = "not_current", "Only a current value of a key can win a conflict. Remember it again instead."
    UNFIT_OWNER = "unfit_owner", "The new owner must be another living credential that may look after shared memories."
    NOT_FOUND = "not_found", "Nothing with that id is there for this credential."
    REVISION_MISMATCH = "revision_mismatch", "The memory has changed since it was read. Read it again, then retry."
    NEEDS_CONFIRMATION = "needs_confirmation", "This would destroy memories. Nothing changed; confirm to go ahead."
    UNSTORABLE = "unstorable", "The database cannot hold a value in this request. Nothing was stored."
