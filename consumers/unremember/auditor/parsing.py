"""Reads what an auditor hands over. JSON that two readers could understand differently is refused."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import msgspec

from unremember.auditor.leaves import Fields

LINE_BYTES = 8 * 2**20

# An escaped letter would hide a word from grep, and from the eye.
_DISGUISE = re.compile(rb"\\u00[2-7]")
_decode, _encode = msgspec.json.Decoder(dict).decode, msgspec.json.Encoder().encode


def objects(file: IO[bytes]) -> Iterator[tuple[int, Fields | None]]:
    """Each line that is not blank, with its number. None stands for one that is not a plain JSON object."""
    for number, line in enumerate(iter(partial(file.readline, LINE_BYTES), b""), 1):
        if line := (line.removeprefix(BOM_UTF8) if number == 1 else line).strip(b" \t\r\n"):
            try:
                fields: Fields | None = _decode(line)
                # What we wrote is its own encoding, and so repeats no name. Other spacing takes the slow way.
                if _encode(fields) != line:
                    fields = None if _DISGUISE.search(line) else unambiguous(line)
            except (ValueError, msgspec.MsgspecError, RecursionError):
                fields = None
            yield number, fields


def unambiguous(data: str | bytes) -> Any:
    """Raises ValueError if it is not JSON, or names a field twice."""
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("it names a field twice")
    return fields
