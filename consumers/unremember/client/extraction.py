"""Extracts memories from captured turns. The extractor proposes words; whose they are, and how trusted, is not its."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from unremember.client import batches
from unremember.client.connection import Connection, error_of
from unremember.client.retries import Retries
from unremember.client.turns import TURN_CHARS
from unremember.model import operations as op
from unremember.model.content import as_text
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.model.results import Record
from unremember.model.vocabulary import least_trusted

log = logging.getLogger(__name__)

_TURNS = 20
_ABANDONED = timedelta(minutes=10)
# The fact is declined for what it says, and the audit trail has that. Asking the model again would not help.
_DROPPED = (Reason.SECRET, Reason.PII_REFUSED, Reason.TOMBSTONED, Reason.UNSCANNABLE, Reason.GONE, Reason.INVALID)


@dataclass(frozen=True, repr=False)
class Turn:
    number: int  # From 1, within one call of the extractor.
    role: str
    content: str
    at: datetime


@dataclass(frozen=True, repr=False)
class Fact:
    content: str
    key: str | None = None
    turns: Sequence[int] = ()  # The numbers of the turns that it came from. By default, all of them.


Extractor = Callable[[list[Turn]], Iterable[Fact | str | Mapping[str, Any]]]


class Extraction:
    """Works in the background. All its state is in the turns, so whoever comes next finishes what it began."""

    def __init__(self, connection: Connection, extractor: Extractor) -> None:
        self._connection, self._extractor = connection, extractor
        self._retries: Retries[tuple[str | None, str | None]] = Retries(lambda job: self.extract(*job), "Extraction")

    def start(self, subject: str | None, thread: str | None) -> None:
        """Try until none of the thread's turns is left: each is extracted, forgotten or expired."""
        self._retries.add((subject, thread))

    def waiting(self, *, even_if_begun: bool = False, **scope: Any) -> set[tuple[str | None, str | None]]:
        """The subjects and threads with turns that nobody seems to be working on."""
        recent = datetime.now(UTC) - _ABANDONED
        turns = self._connection.pages(op.LIST, {**scope, "types": ["transcript"]})
        idle = (each for each in turns if even_if_begun or each.turn == "captured" or each.recorded_at < recent)
        return {(each.subject, each.thread) for each in idle}

    def sweep(self, **scope: Any) -> None:
        for job in self.waiting(**scope):
            self._retries.add(job, unless_known=True)

    def extract(self, subject: str | None, thread: str | None) -> int:
        """One attempt at a thread's turns. Gives how many were extracted, or raises after trying them all."""
        scope = {"types": ["transcript"], "thread": thread} | ({} if subject is None else {"subject": subject})
        turns = [each for each in self._connection.pages(op.LIST, scope) if each.thread == thread]
        failures: list[Exception] = []
        for group in _groups(turns):
            try:
                self._extract(group)
            except Exception as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return len(turns)

    def close(self) -> None:
        self._retries.close()

    def _extract(self, group: list[Record]) -> None:
        ids = [turn.id for turn in group]
        self._require_alive(ids)  # An earlier group may have taken minutes, and the model must not see what has gone.
        if fresh := [turn.id for turn in group if turn.turn == "captured"]:
            self._connection.call(op.MARK_TURNS, {"ids": fresh, "stage": "extracting"})
        shown = [
            Turn(number, str(turn.metadata.get("role", "user")), as_text(turn.content), turn.valid_from)
            for number, turn in enumerate(group, 1)
        ]
        items = [self._draft(fact, group) for fact in _facts(self._extractor(shown))]
        # The gate refuses a fact whose own turns are gone. This also stops one that names the wrong turn.
        self._require_alive(ids)
        for outcome in batches.outcomes(self._connection, items):
            if outcome.refused and outcome.refused.reason not in _DROPPED:
                raise error_of(outcome.refused)
            if outcome.refused:
                log.warning("An extracted fact was refused (%s).", outcome.refused.reason)
        self._connection.call(op.MARK_TURNS, {"ids": ids, "stage": "extracted"})

    def _require_alive(self, ids: list[str]) -> None:
        if len(self._connection.call(op.RECHECK, {"ids": ids})) < len(ids):
            raise Refused(Reason.SOURCE_REVOKED)

    def _draft(self, fact: Fact, group: list[Record]) -> dict[str, Any]:
        sources = [turn for number, turn in enumerate(group, 1) if number in fact.turns] or group
        ids, last, own = [turn.id for turn in sources], sources[-1], self._connection.own_key
        return {
            "content": fact.content,
            "key": fact.key or None,
            "derived_from": ids,
            "derivation": "extracted",
            "origin": least_trusted([last.origin, own.origin]),
            "agent": own.agent or last.agent,
            "pipeline": last.pipeline,
            # When it was said decides which of two values is newer, not when a model got round to it.
            "valid_from": last.valid_from,
            "idempotency_key": hashlib.sha256(json.dumps([ids, fact.key, fact.content]).encode()).hexdigest(),
        }


def _facts(given: Iterable[Fact | str | Mapping[str, Any]]) -> Iterator[Fact]:
    if isinstance(given, str | Mapping):
        raise TypeError("An extractor must return a list of facts.")
    for each in given:
        if isinstance(each, Mapping):  # Anything else that it says, such as a subject or an origin, is not heard.
            each = Fact(each["content"], each.get("key"), each.get("turns") or ())
        yield Fact(each) if isinstance(each, str) else each


def _groups(turns: Iterable[Record]) -> Iterator[list[Record]]:
    """One call sees one level of trust, so a tool's output can never talk the model into crediting the user."""
    alike: dict[object, list[Record]] = defaultdict(list)
    for turn in turns:
        alike[turn.origin, turn.purpose, turn.agent, turn.source, *turn.about].append(turn)
    for same in alike.values():
        group: list[Record] = []
        for turn in same:
            size = sum(len(as_text(each.content)) for each in (*group, turn))
            if group and (len(group) == _TURNS or size > TURN_CHARS):
                yield group
                group = []
            group.append(turn)
        yield group
