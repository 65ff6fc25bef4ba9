"""Time inside the system is a whole number of microseconds since 1970, in UTC."""

import time
from datetime import UTC, datetime, timedelta
from typing import Annotated, overload

Micros = Annotated[int, "timestamp-micros"]

SECOND = 1_000_000
DAY = 86_400 * SECOND
FOREVER = 2**62

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1000


@overload
def micros(value: datetime | timedelta) -> int: ...
@overload
def micros(value: None) -> None: ...
def micros(value: datetime | timedelta | None) -> int | None:
    if value is None:
        return None
    return (value - _EPOCH if isinstance(value, datetime) else value) // _TICK


@overload
def moment(value: int) -> datetime: ...
@overload
def moment(value: None) -> None: ...
def moment(value: int | None) -> datetime | None:
    return None if value is None else _EPOCH + value * _TICK


def earliest(*times: int | None) -> int | None:
    return min((each for each in times if each is not None), default=None)
