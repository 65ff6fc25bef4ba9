"""Tests wait for a condition, never for a length of time."""

import time


def eventually(condition, timeout=30):
    """Call `condition` until it gives something true, and return that. Its exceptions are not caught."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Still {value!r} after {timeout} s.")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
