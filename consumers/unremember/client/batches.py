"""Sends any number of writes, in requests of a size that the gateway takes."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from unremember.client.connection import Connection
from unremember.client.patience import Patience
from unremember.model import limits, requests
from unremember.model.operations import REMEMBER_MANY
from unremember.model.results import Outcome, Problem, Record

_PATIENCE = 3600.0


def outcomes(connection: Connection, items: Iterable[Mapping[str, Any]], timeout: float = 30) -> Iterator[Outcome]:
    """One for each item, in order. It reads at most one request ahead.

    Once some are answered, a busy or restarting deployment is waited for, up to `timeout` for each request.
    """
    requests.Awaited.checked({"timeout": timeout})
    answered = False
    for batch in _batches(map(_checked, items)):
        sendable = [each for each in batch if isinstance(each, bytes)]
        body = b'{"timeout":%f,"items":[%b]}' % (timeout, b",".join(sendable))
        send = partial(connection.send, REMEMBER_MANY, body, _PATIENCE)
        # An outage at the start is raised at once. Later it would cost the caller the outcomes so far.
        answers = iter(Patience(timeout if answered else 0).call(send) if sendable else ())
        answered |= bool(sendable)
        yield from (next(answers) if isinstance(each, bytes) else each for each in batch)


def memory_of(outcome: Outcome) -> Record:
    assert outcome.memory is not None, "an outcome is a memory or a refusal"
    return outcome.memory


def _checked(item: Mapping[str, Any]) -> bytes | Outcome:
    try:
        if not isinstance(item, Mapping):
            raise ValueError("an item must be a dictionary with the fields of `remember`")
        draft = requests.Item.checked({"idempotency_key": secrets.token_hex(16), **item})
    except ValueError as error:
        return Outcome(refused=Problem(reason="invalid", message=str(error)))
    return draft.model_dump_json(exclude_unset=True).encode()


def _batches(items: Iterable[bytes | Outcome]) -> Iterator[list[bytes | Outcome]]:
    batch: list[bytes | Outcome] = []
    size = 0
    for item in items:
        own = len(item) if isinstance(item, bytes) else 0
        if batch and (len(batch) == limits.BATCH or size + own > limits.REQUEST_BYTES // 2):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += own
    if batch:
        yield batch
