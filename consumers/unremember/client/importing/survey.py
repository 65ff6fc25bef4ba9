"""Reads a whole file into staging, and works out what would become of each row. It writes no memory."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from unremember.client.connection import Connection
from unremember.client.importing.columns import Columns
from unremember.client.importing.dates import Ambiguous
from unremember.client.importing.raw import Raw
from unremember.client.importing.rows import NoSubject, Options, Row, row_of
from unremember.client.importing.staging import EXPIRED, REPEATED, Staging
from unremember.client.patience import Patience
from unremember.model import limits
from unremember.model.importing import PREVIEW_IMPORT, Kind, Previewed, Retention
from unremember.model.reasons import Reason

_OUR_ID = re.compile("[0-9a-f]{32}")
_EVENTS = ("transcript", "provenance_log", "checkpoint")
_NAMED_EXTRAS = 50
_FIRST_CONTACT = 10.0
_HELD_CHARS = 2 * limits.REQUEST_BYTES


class Survey:
    def __init__(self, connection: Connection, staging: Staging, options: Options, patience: Patience) -> None:
        self._connection, self._staging, self._options, self._patience = connection, staging, options, patience
        self.columns = Columns(options.columns)
        self.extras: Counter[str] = Counter()

    def take(self, raws: Iterable[Raw]) -> None:
        # A wrong address or a stack that is down should be heard of now, not after a long wait.
        first = self._patience.within(_FIRST_CONTACT)
        now = first.call(lambda: self._connection.call(PREVIEW_IMPORT, {})).now
        batch: list[tuple[int, Row]] = []
        size = 0
        for number, raw in enumerate(raws, 1):
            row, chars = self._checked(number, raw, now)
            if row is not None:
                batch.append((number, row))
                size += chars
            if len(batch) == limits.BATCH or size > _HELD_CHARS:
                self._foresee(batch)
                batch, size = [], 0
        if batch:
            self._foresee(batch)

    def _checked(self, number: int, raw: Raw, now: datetime) -> tuple[Row | None, int]:
        text = json.dumps(raw.data)
        self._staging.add(number, raw.line, text)
        try:
            if raw.fault is not None:
                raise ValueError(raw.fault)
            return row_of(raw.data, self.columns, self._options, now), len(text)
        except Ambiguous as error:
            raise ValueError(f"line {raw.line}: {error}") from None
        except ValueError as error:
            self._staging.reject(number, "no_subject" if isinstance(error, NoSubject) else Reason.INVALID, str(error))
            return None, 0

    def _foresee(self, batch: list[tuple[int, Row]]) -> None:
        kinds = [_kind(row) for _, row in batch]
        distinct = list(dict.fromkeys(kinds))
        named = (id for _, row in batch for id in [row.handle] if row.exported and id and _OUR_ID.fullmatch(id))
        request = {"kinds": distinct, "ids": list(named)}
        answer = self._patience.call(lambda: self._connection.call(PREVIEW_IMPORT, request))
        retentions = dict(zip(distinct, answer.retentions, strict=True))
        present, gone = set(answer.present), set(answer.gone)
        for (number, row), kind in zip(batch, kinds, strict=True):
            deadline = self._stage(number, row, retentions[kind], answer)
            if row.exported and row.handle in present:
                self._staging.update(number, fate=REPEATED, id=row.handle)
            elif deadline <= answer.now:
                self._staging.reject(number, EXPIRED, f"Its deadline passed on {deadline:%Y-%m-%d at %H:%M} UTC.")
            elif row.exported and row.handle in gone:
                self._staging.reject(number, Reason.GONE, "It has been forgotten or hidden since it was exported.")

    def _stage(self, number: int, row: Row, retention: Retention, answer: Previewed) -> datetime:
        """Returns its deadline, unless the scan finds something that a policy keeps for less long."""
        item = row.item
        if item.type in _EVENTS and row.handle is None:
            # Someone can say "yes" twice, and both are turns.
            times = self._staging.times_seen(item.idempotency_key)
            if times > 1 and item.idempotency_key.startswith("import:"):
                item = item.model_copy(update={"idempotency_key": f"{item.idempotency_key}:{times}"})
        start = min(item.recorded_at or answer.now, answer.now)
        deadline = start + min(retention.length, item.ttl or retention.length)
        self._staging.describe(
            number,
            item.model_dump_json(exclude_unset=True),
            item.derived_from,
            extracted=item.derivation == "extracted",
            handle=row.handle,
            exported=row.exported,
            turn=item.type == "transcript",
            no_policy=not retention.has_policy,
            shortened=item.expires_at is not None and item.expires_at > start + retention.length,
        )
        self.extras.update(name for name in row.extras if name in self.extras or len(self.extras) < _NAMED_EXTRAS)
        return min(deadline, item.expires_at or deadline)


def _kind(row: Row) -> Kind:
    item = row.item
    return Kind(type=item.type, agent=item.agent, purpose=item.purpose, personal=bool(item.subject or item.about))
