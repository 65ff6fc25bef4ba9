"""Sends staged rows, with the next request on its way while one is being decided."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

from unremember.client import batches
from unremember.client.connection import Connection, error_of
from unremember.client.importing.lineage import relinked
from unremember.client.importing.staging import CREATED, REPEATED, Staging
from unremember.client.patience import Patience
from unremember.model.content import as_text
from unremember.model.errors import Refused
from unremember.model.reasons import Reason
from unremember.model.results import Outcome

_ROWS = 250
_CHARS = 1_000_000
_IN_FLIGHT = 2
_CHANGED = "It was imported before, with other content. The stored memory is unchanged."

Batch = dict[int, dict[str, Any]]


class _Flight(NamedTuple):
    lanes: set[tuple[Any, ...]]
    outcomes: Future[dict[int, Outcome]]


def send(
    connection: Connection, staging: Staging, waves: int, patience: Patience, progress: Callable[[int], None]
) -> None:
    flights: deque[_Flight] = deque()

    def land() -> None:
        outcomes = flights.popleft().outcomes.result()
        for number, outcome in outcomes.items():
            _record(staging, number, outcome)
        progress(len(outcomes))

    for wave in range(waves):
        linked = ((number, relinked(staging, number, item)) for number, item in staging.waiting(wave))
        for batch in _batches((number, item) for number, item in linked if item is not None):
            lanes = {lane for item in batch.values() for lane in _lanes(item)}
            while len(flights) >= _IN_FLIGHT or any(lanes & flight.lanes for flight in flights):
                land()
            flights.append(_Flight(lanes, _launch(connection, batch, patience)))
        while flights:
            land()


def _lanes(item: dict[str, Any]) -> set[tuple[Any, ...]]:
    """Two requests can overtake each other, so the turns of a thread and the values of a key never fly side by side."""
    return {(name, item.get("subject"), item[name]) for name in ("thread", "key") if item.get(name) is not None}


def _batches(items: Iterable[tuple[int, dict[str, Any]]]) -> Iterator[Batch]:
    batch: Batch = {}
    size, before = 0, set[tuple[Any, ...]]()
    for number, item in items:
        lanes = _lanes(item)
        # Ending where a thread ends lets the next request leave at once.
        if len(batch) >= (2 * _ROWS if lanes & before else _ROWS) or size > _CHARS:
            yield batch
            batch, size = {}, 0
        batch[number], before = item, lanes
        size += len(as_text(item["content"]))
    if batch:
        yield batch


def _launch(connection: Connection, batch: Batch, patience: Patience) -> Future[dict[int, Outcome]]:
    future: Future[dict[int, Outcome]] = Future()

    def deliver() -> None:
        try:
            future.set_result(_decided(connection, batch, patience))
        except Exception as error:
            future.set_exception(error)

    # Not an executor, whose threads would keep an interrupted program waiting for an answer.
    threading.Thread(target=deliver, daemon=True).start()
    return future


def _decided(connection: Connection, batch: Batch, patience: Patience) -> dict[int, Outcome]:
    """Whatever is sent again has its first idempotency key, so it takes effect once."""
    decided: dict[int, Outcome] = {}

    def attempt() -> None:
        open_ = [number for number in batch if number not in decided]
        trouble: Exception | None = None
        for number, outcome in zip(open_, batches.outcomes(connection, map(batch.__getitem__, open_)), strict=True):
            error = error_of(outcome.refused) if outcome.refused else None
            if isinstance(error, Refused) and error.reason is Reason.UNAUTHENTICATED:
                raise error
            if error is None or isinstance(error, Refused):
                decided[number] = outcome
            else:
                trouble = error
        if trouble is not None:
            raise trouble

    patience.call(attempt, lambda: len(batch) - len(decided))
    return decided


def _record(staging: Staging, number: int, outcome: Outcome) -> None:
    if (refused := outcome.refused) is None:
        staging.update(number, fate=CREATED if outcome.created else REPEATED, id=batches.memory_of(outcome).id)
    else:
        changed = refused.reason == Reason.IDEMPOTENCY_CONFLICT
        staging.reject(number, refused.reason, _CHANGED if changed else refused.message)
