"""Which field a column fills, however it is spelt."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache

from unremember.model.draft import Draft
from unremember.model.results import Record

METADATA = "metadata"
IGNORE = "ignore"

# Other names for a field. Where a row has several, the earliest wins and the others go to its metadata.
_ALSO = {
    "content": "memory text fact message body note memory_text",
    "subject": "user_id subject_id user customer_id person_id customer person username",
    "agent": "agent_id agent_name",
    "thread": "thread_id session_id run_id session conversation_id conversation",
    "source": "source_id",
    "type": "memory_type",
    "recorded_at": "created_at created created_on creation_date date_created timestamp date",
    "expires_at": "expiration_date expires expiry expiry_date expiration expires_on",
    "valid_from": "said_at",
    "id": "memory_id uuid",
    METADATA: "meta",
}
FIELDS = (*Draft.model_fields, "id")
EXPORTED = (*Record.model_fields, "shared")


def folded(name: str) -> str:
    """The same for "Created At", "createdAt" and "created_at"."""
    return "".join(filter(str.isalnum, name)).casefold()


_SPELLINGS = {folded(name): field for field in FIELDS for name in (field, *_ALSO.get(field, "").split())}
_RANK = {spelling: rank for rank, spelling in enumerate(_SPELLINGS)}


class Columns:
    """`chosen` says what some columns are, in place of their usual meaning: a field, "metadata" or "ignore"."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        if wrong := [field for field in chosen.values() if field not in (*FIELDS, IGNORE)]:
            raise ValueError(f'"{wrong[0]}" is not a field. Choose from: {", ".join(FIELDS)}, {IGNORE}.')
        self._chosen = {folded(name): field for name, field in chosen.items()}
        self.assign = lru_cache(maxsize=1024)(self._assign)

    def field_of(self, name: str) -> str | None:
        return self._chosen.get(folded(name)) or _SPELLINGS.get(folded(name))

    def _has_plain_subject(self, names: tuple[str, ...]) -> bool:
        return "subject" in map(folded, names) and "subject" not in self._chosen.values()

    def _assign(self, names: tuple[str, ...]) -> dict[str, str | None]:
        """For each name its field, or None if it is to be kept in the metadata."""
        fields: dict[str, str | None] = dict.fromkeys(names)
        taken: set[str | None] = set()
        for name in sorted(names, key=lambda name: -1 if folded(name) in self._chosen else _RANK.get(folded(name), 0)):
            field = self.field_of(name)
            kept = self._chosen.get(folded(name)) == METADATA and _SPELLINGS.get(folded(name)) != METADATA
            if not kept and (field == IGNORE or field not in taken):
                fields[name] = field
                taken.add(field)
            elif field == "subject" and self._has_plain_subject(names):
                # In a table of tickets or mails, "subject" is a headline, and an erasure would miss the person.
                raise ValueError(
                    f'both "subject" and "{name}" could say whose it is. Choose, as in --column "{name}=subject"'
                )
        free = [spelling for spelling, field in _SPELLINGS.items() if field not in taken]
        for name in names:
            # A misspelt deadline must not end up as inert metadata.
            if self.field_of(name) is None and (close := get_close_matches(folded(name)[:64], free, 1, cutoff=0.88)):
                field = _SPELLINGS[close[0]]
                raise ValueError(
                    f'"{name}" is not a field. Did you mean "{field}"? '
                    f'Rename it, or say which: --column "{name}={field}" or --column "{name}=metadata"'
                )
        return fields
