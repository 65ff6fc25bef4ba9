"""Logging that cannot leak: one JSON object a line, and of an unexpected error only its type and place."""

import json
import logging
import threading
import traceback
from datetime import UTC, datetime
from pathlib import Path

from unremember.model.errors import UnrememberError


def describe(error: BaseException) -> str:
    """A library's message may quote the text that it choked on, so only our own messages are given."""
    if isinstance(error, UnrememberError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}"


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Other libraries' arguments may be records or requests, so their messages are given unfilled.
        ours = record.name.startswith("unremember")
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if ours else str(record.msg).partition("\n")[0][:200],
        }
        if ours:
            line |= getattr(record, "fields", {})
        if record.exc_info and record.exc_info[1]:
            line["error"] = describe(record.exc_info[1])
        return json.dumps(line)


def start_logging() -> None:
    """Our own loggers may add content-free keys to a line, with `extra={"fields": {...}}`."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("unremember").setLevel(logging.INFO)
    threading.excepthook = _thread_failed


def _thread_failed(failure: threading.ExceptHookArgs) -> None:
    # Python's own hook would print the error's message.
    if not isinstance(failure.exc_value, SystemExit):
        name = failure.thread.name if failure.thread else ""
        logging.getLogger("unremember").error("The thread %s failed", name, exc_info=failure.exc_value)
