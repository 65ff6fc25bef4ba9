"""Events to bytes and back, in Avro's single-object encoding."""

import json
from functools import cache
from io import BytesIO
from typing import Any, TypeVar

import fastavro
import msgspec

from unremember.events import avro
from unremember.model.errors import Misconfigured

E = TypeVar("E", bound=msgspec.Struct)

MAGIC = b"\xc3\x01"
_HEADER_BYTES = 10


class Undecodable(ValueError):
    """The bytes are not an event of the expected kind. The message holds none of them."""


class UnknownSchema(Undecodable):
    """The bytes start like an event, with a schema that this release does not have."""


def encode(event: msgspec.Struct) -> bytes:
    header, schema = _writer(type(event))
    buffer = BytesIO()
    buffer.write(header)
    fastavro.schemaless_writer(buffer, schema, msgspec.to_builtins(event, builtin_types=(bytes,)))
    return buffer.getvalue()


def decode(data: bytes | None, expected: type[E]) -> E:
    if not data or not data.startswith(MAGIC):
        raise Undecodable("not an event")
    known = _readers().get(data[:_HEADER_BYTES])
    if known is None:
        raise UnknownSchema("an event of an unknown schema")
    event, schema = known
    if not issubclass(event, expected):
        raise Undecodable("an event of another kind")
    buffer = BytesIO(data)
    buffer.seek(_HEADER_BYTES)
    try:
        decoded = msgspec.convert(fastavro.schemaless_reader(buffer, schema, None), event)
    except Exception:  # fastavro's errors have no common base, and their messages hold the value.
        raise Undecodable("a damaged event") from None
    if buffer.tell() != len(data):
        raise Undecodable("an event with trailing bytes")
    return decoded


def _parsed(schema: Any) -> Any:
    # Without logical types, times stay whole numbers instead of becoming datetimes.
    return fastavro.parse_schema(json.loads(fastavro.schema.to_parsing_canonical_form(schema)))


@cache
def _writer(event: type[msgspec.Struct]) -> tuple[bytes, Any]:
    schema = avro.schema_of(event)
    if avro.header(schema) not in _readers():
        raise Misconfigured(f"{event.__name__} has no .avsc file. Run `python -m unremember.events.avro`.")
    return avro.header(schema), _parsed(schema)


@cache
def _readers() -> dict[bytes, tuple[type[msgspec.Struct], Any]]:
    schemas = [json.loads(path.read_bytes()) for path in avro.FOLDER.glob("*.avsc")]
    return {avro.header(each): (avro.EVENTS[each["name"].rpartition(".")[2]], _parsed(each)) for each in schemas}
