"""One import, from reading the file to its report."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from typing import BinaryIO, Self

from unremember.client.connection import Connection
from unremember.client.importing import lineage, reading, sending
from unremember.client.importing.rows import Options
from unremember.client.importing.staging import CREATED, EXPIRED, REJECTED, REPEATED, WAITING, Reject, Staging
from unremember.client.importing.survey import Survey
from unremember.client.patience import Patience
from unremember.model.errors import Refused
from unremember.model.reasons import Reason


@dataclass(frozen=True)
class Report:
    """Each row is counted once, in one of the five numbers after `rows`."""

    rows: int
    ready: int  # Not sent yet.
    imported: int
    already_there: int
    expired: int
    rejected: int
    no_policy: int  # Of those that are ready or imported.
    shortened: int  # Likewise: a policy ends them before their own `expires_at`.
    reasons: dict[str, int]
    kept_as_metadata: list[str]

    @property
    def needs_confirmation(self) -> bool:
        return bool(self.expired or self.no_policy)


class Import:
    """Reads and checks a whole file, and stores nothing until `run`.

    Raises ValueError if the file as a whole cannot be read. An outage is waited out for `patience` seconds, and
    `on_wait` hears of it, perhaps from another thread.
    """

    def __init__(
        self,
        memory: Connection,
        file: str | PathLike[str] | BinaryIO,
        options: Options | None = None,
        *,
        patience: float = 600,
        on_wait: Callable[[Exception], None] = lambda _: None,
    ) -> None:
        self._memory, self._patience = memory, Patience(patience, on_wait)
        with ExitStack() as opened, ExitStack() as undo:
            stream = opened.enter_context(open(file, "rb")) if isinstance(file, str | PathLike) else file
            name = str(getattr(stream, "name", "The file"))
            self._staging = Staging()
            undo.callback(self._staging.close)
            self._survey = Survey(memory, self._staging, options or Options(), self._patience)
            try:
                self._survey.take(reading.rows_of(stream, name, self._survey.columns))
            except ValueError as error:
                raise ValueError(f"{name}: {error}. Nothing was imported.") from None
            self._waves = lineage.plan_waves(self._staging)
            undo.pop_all()

    def report(self) -> Report:
        """Where things stand: before `run`, after it, or after it has failed."""
        staging = self._staging
        fates, stored = staging.tally("fate"), f"fate IN ('{WAITING}', '{CREATED}')"
        return Report(
            sum(fates.values()),
            ready=fates.get(WAITING, 0),
            imported=fates.get(CREATED, 0),
            already_there=fates.get(REPEATED, 0),
            expired=fates.get(EXPIRED, 0),
            rejected=fates.get(REJECTED, 0),
            no_policy=staging.count(f"no_policy AND {stored}"),
            shortened=staging.count(f"shortened AND {stored}"),
            reasons=staging.tally("reason"),
            kept_as_metadata=sorted(self._survey.extras),
        )

    def run(self, *, confirm: bool = False, progress: Callable[[int], None] = lambda _: None) -> Report:
        """On return, each row is stored or among the `rejects`. `progress` is told how many more were decided.

        Rows that have expired or match no policy need `confirm`. After a failure, running the import again with the
        same credential adds only what is missing.
        """
        before = self.report()
        if before.needs_confirmation and not confirm:
            message = f"Expired rows: {before.expired:,}. Rows that match no policy: {before.no_policy:,}."
            count = before.expired + before.no_policy
            raise Refused(Reason.NEEDS_CONFIRMATION, f"{message} Nothing changed; confirm to go ahead.", count=count)
        sending.send(self._memory, self._staging, self._waves, self._patience, progress)
        return self.report()

    def rejects(self) -> Iterator[Reject]:
        """The rows that are not stored, the expired ones too, in the file's order."""
        return self._staging.rejects()

    def close(self) -> None:
        self._patience.stopped.set()
        self._staging.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
