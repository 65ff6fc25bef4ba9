"""Writes the .avsc files from the event types: `python -m unremember.events.avro`.

A file is named after its event and its fingerprint. The files of released events stay for ever, since the codec
reads each record with the schema that wrote it.
"""

import inspect
import json
import types
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec
from fastavro.schema import fingerprint, to_parsing_canonical_form

from unremember.events import audit, commands, facts, governance, writes

FOLDER = Path(__file__).with_name("avsc")
_PRIMITIVES = {str: "string", int: "long", bool: "boolean", bytes: "bytes", type(None): "null"}

EVENTS: dict[str, type[msgspec.Struct]] = {
    each.__name__: each
    for module in (writes, commands, facts, governance, audit)
    for each in vars(module).values()
    if isinstance(each, type)
    and issubclass(each, (writes.Write, commands.Command, facts.Fact))
    and each not in (commands.Command, facts.Fact)
}


def header(schema: Any) -> bytes:
    """The start of a record in Avro's single-object encoding."""
    return b"\xc3\x01" + bytes.fromhex(fingerprint(to_parsing_canonical_form(schema), "CRC-64-AVRO"))


def schema_of(annotation: Any, seen: set[str] | None = None) -> Any:
    seen = set() if seen is None else seen
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return {"type": _PRIMITIVES[arguments[0]], "logicalType": arguments[1]}
    if origin is Literal:
        return "string"  # Not an enum: the words are checked on decoding, and a new one needs no new schema.
    if origin in (Union, types.UnionType):
        return ["null", schema_of(arguments[0], seen)]
    if origin is list:
        return {"type": "array", "items": schema_of(arguments[0], seen)}
    return _PRIMITIVES.get(annotation) or _record(annotation, seen)


def _record(event: type[msgspec.Struct], seen: set[str]) -> Any:
    name = f"unremember.{event.__name__}"
    if name in seen:
        return name
    seen.add(name)
    hints = get_type_hints(event, include_extras=True)
    fields = []
    for field in msgspec.structs.fields(event):
        described = {"name": field.name, "type": schema_of(hints[field.name], seen)}
        if not field.required:
            described["default"] = field.default_factory() if callable(field.default_factory) else field.default
            if described["default"] == b"":
                described["default"] = ""
        fields.append(described)
    documentation = {"doc": inspect.cleandoc(event.__doc__)} if event.__doc__ else {}
    return {"type": "record", "name": name, **documentation, "fields": fields}


def file_of(schema: Any) -> Path:
    return FOLDER / f"{schema['name'].removeprefix('unremember.')}.{header(schema)[2:].hex()}.avsc"


def render(schema: Any) -> str:
    """JSON with one line for each field."""
    head = json.dumps({key: value for key, value in schema.items() if key != "fields"})[:-1]
    return f'{head}, "fields": [\n' + ",\n".join(f"  {json.dumps(field)}" for field in schema["fields"]) + "\n]}\n"


if __name__ == "__main__":
    for each in EVENTS.values():
        file_of(schema_of(each)).write_text(render(schema_of(each)))
