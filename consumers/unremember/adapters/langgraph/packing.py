"""What LangGraph's serializer gives, as JSON whose text the scanner can read, and back."""

from typing import Any

import ormsgpack
from langgraph.checkpoint.serde.base import SerializerProtocol

from unremember.adapters.escaping import Tagged, escape, unescape


def pack(serde: SerializerProtocol, value: Any) -> list[Any]:
    """Only MessagePack, the default, is opened. Pickled or encrypted state is stored as bytes, unscanned."""
    kind, data = serde.dumps_typed(value)
    return [kind, escape(_opened(data) if kind == "msgpack" else data)]


def unpack(serde: SerializerProtocol, packed: list[Any]) -> Any:
    """Objects are built by the serializer alone, so its list of allowed classes applies."""
    kind, value = packed[0], unescape(packed[1], lambda code, fields: ormsgpack.Ext(code, _closed(fields)))
    return serde.loads_typed((kind, _closed(value) if kind == "msgpack" else value))


def _opened(data: bytes) -> Any:
    return ormsgpack.unpackb(
        data, ext_hook=lambda code, inner: Tagged(code, _opened(inner)), option=ormsgpack.OPT_NON_STR_KEYS
    )


def _closed(value: Any) -> bytes:
    return ormsgpack.packb(value, option=ormsgpack.OPT_NON_STR_KEYS)
