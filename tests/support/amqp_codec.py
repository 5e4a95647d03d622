"""AMQP 0-9-1 on the wire. Unlike a stock client it keeps the type of every value, and sends whatever it is told."""

import struct
from io import BytesIO
from typing import Any, NamedTuple

METHOD, HEADER, BODY, HEARTBEAT = 1, 2, 3, 8

# A field is `name:type`. The types are struct's letters, and s (short string), S (long string), F (table), ? (bit).
_CLOSE = "code:H text:s class_id:H method_id:H"
_TUNE = "channel_max:H frame_max:I heartbeat:H"
_EXCHANGE_BINDING = "_:H destination:s source:s key:s no_wait:? arguments:F"
_METHODS = {
    "connection.start": (10, 10, "major:B minor:B properties:F mechanisms:S locales:S"),
    "connection.start-ok": (10, 11, "properties:F mechanism:s response:S locale:s"),
    "connection.tune": (10, 30, _TUNE),
    "connection.tune-ok": (10, 31, _TUNE),
    "connection.open": (10, 40, "vhost:s _:s _:?"),
    "connection.open-ok": (10, 41, "_:s"),
    "connection.close": (10, 50, _CLOSE),
    "connection.close-ok": (10, 51, ""),
    "connection.blocked": (10, 60, "reason:s"),
    "connection.unblocked": (10, 61, ""),
    "connection.update-secret": (10, 70, "secret:S reason:s"),
    "connection.update-secret-ok": (10, 71, ""),
    "channel.open": (20, 10, "_:s"),
    "channel.open-ok": (20, 11, "_:S"),
    "channel.flow": (20, 20, "active:?"),
    "channel.flow-ok": (20, 21, "active:?"),
    "channel.close": (20, 40, _CLOSE),
    "channel.close-ok": (20, 41, ""),
    "exchange.declare": (
        40,
        10,
        "_:H exchange:s type:s passive:? durable:? auto_delete:? internal:? no_wait:? arguments:F",
    ),
    "exchange.declare-ok": (40, 11, ""),
    "exchange.delete": (40, 20, "_:H exchange:s if_unused:? no_wait:?"),
    "exchange.delete-ok": (40, 21, ""),
    "exchange.bind": (40, 30, _EXCHANGE_BINDING),
    "exchange.bind-ok": (40, 31, ""),
    "exchange.unbind": (40, 40, _EXCHANGE_BINDING),
    "exchange.unbind-ok": (40, 51, ""),
    "queue.declare": (50, 10, "_:H queue:s passive:? durable:? exclusive:? auto_delete:? no_wait:? arguments:F"),
    "queue.declare-ok": (50, 11, "queue:s messages:I consumers:I"),
    "queue.bind": (50, 20, "_:H queue:s exchange:s key:s no_wait:? arguments:F"),
    "queue.bind-ok": (50, 21, ""),
    "queue.purge": (50, 30, "_:H queue:s no_wait:?"),
    "queue.purge-ok": (50, 31, "messages:I"),
    "queue.delete": (50, 40, "_:H queue:s if_unused:? if_empty:? no_wait:?"),
    "queue.delete-ok": (50, 41, "messages:I"),
    "queue.unbind": (50, 50, "_:H queue:s exchange:s key:s arguments:F"),
    "queue.unbind-ok": (50, 51, ""),
    "basic.qos": (60, 10, "size:I count:H is_global:?"),
    "basic.qos-ok": (60, 11, ""),
    "basic.consume": (60, 20, "_:H queue:s consumer:s no_local:? no_ack:? exclusive:? no_wait:? arguments:F"),
    "basic.consume-ok": (60, 21, "consumer:s"),
    "basic.cancel": (60, 30, "consumer:s no_wait:?"),
    "basic.cancel-ok": (60, 31, "consumer:s"),
    "basic.publish": (60, 40, "_:H exchange:s key:s mandatory:? immediate:?"),
    "basic.return": (60, 50, "code:H text:s exchange:s key:s"),
    "basic.deliver": (60, 60, "consumer:s tag:Q redelivered:? exchange:s key:s"),
    "basic.get": (60, 70, "_:H queue:s no_ack:?"),
    "basic.get-ok": (60, 71, "tag:Q redelivered:? exchange:s key:s messages:I"),
    "basic.get-empty": (60, 72, "_:s"),
    "basic.ack": (60, 80, "tag:Q multiple:?"),
    "basic.reject": (60, 90, "tag:Q requeue:?"),
    "basic.recover-async": (60, 100, "requeue:?"),
    "basic.recover": (60, 110, "requeue:?"),
    "basic.recover-ok": (60, 111, ""),
    "basic.nack": (60, 120, "tag:Q multiple:? requeue:?"),
    "confirm.select": (85, 10, "no_wait:?"),
    "confirm.select-ok": (85, 11, ""),
    "tx.select": (90, 10, ""),
    "tx.select-ok": (90, 11, ""),
    "tx.commit": (90, 20, ""),
    "tx.commit-ok": (90, 21, ""),
    "tx.rollback": (90, 30, ""),
    "tx.rollback-ok": (90, 31, ""),
}
_NAMES = {(class_id, method_id): name for name, (class_id, method_id, _) in _METHODS.items()}
_PROPERTIES = (
    "content_type:s content_encoding:s headers:F delivery_mode:B priority:B correlation_id:s reply_to:s expiration:s "
    "message_id:s timestamp:Q type:s user_id:s app_id:s cluster_id:s"
)
# From the letters of a field table to the types above.
_FIXED = dict(zip("tbBsuIilfdT", "?bBhHiIqfdQ", strict=True)) | {"D": "BI"}
_EMPTY: dict[str, Any] = {"s": "", "S": "", "F": {}}


class Typed(NamedTuple):
    """A table's value of a type that no plain Python value stands for. A plain int is `l`, and bytes are `x`."""

    letter: str
    value: Any


def frame(kind: int, channel: int, payload: bytes) -> bytes:
    return struct.pack(">BHI", kind, channel, len(payload)) + payload + b"\xce"


def method_frame(channel: int, name: str, /, **values: Any) -> bytes:
    """Fields that are left out are zero or empty."""
    class_id, method_id, layout = _METHODS[name]
    payload, bit = bytearray(struct.pack(">HH", class_id, method_id)), 0
    for field, kind in _fields(layout):
        value = values.pop(field, _EMPTY.get(kind, 0))
        if kind != "?":
            payload += _encode(kind, value)
        elif bit == 0:
            payload.append(value)
        else:
            payload[-1] |= value << bit
        bit = bit + 1 if kind == "?" else 0
    assert not values, f"{name} has no {list(values)}"
    return frame(METHOD, channel, bytes(payload))


def header_frame(channel: int, size: int, properties: dict[str, Any]) -> bytes:
    return frame(HEADER, channel, struct.pack(">HHQ", 60, 0, size) + encode_properties(properties))


def encode_properties(properties: dict[str, Any]) -> bytes:
    present = [(index, name, kind) for index, (name, kind) in enumerate(_fields(_PROPERTIES)) if name in properties]
    assert len(present) == len(properties), f"unknown property in {list(properties)}"
    flags = sum(0x8000 >> index for index, _, _ in present)
    return struct.pack(">H", flags) + b"".join(_encode(kind, properties[name]) for _, name, kind in present)


def encode_table(table: dict[str, Any]) -> bytes:
    return b"".join(_encode("s", name) + _encode_value(value) for name, value in table.items())


def decode_method(payload: bytes) -> tuple[str, dict[str, Any]]:
    data = BytesIO(payload)
    name = _NAMES[_decode("HH", data)]
    values, bits, bit = {}, 0, 0
    for field, kind in _fields(_METHODS[name][2]):
        if kind == "?" and bit == 0:
            bits = _decode("B", data)
        values[field] = bool(bits >> bit & 1) if kind == "?" else _decode(kind, data)
        bit = bit + 1 if kind == "?" else 0
    assert not data.read(), f"{name} is too long"
    values.pop("_", None)
    return name, values


def decode_properties(encoded: bytes) -> dict[str, Any]:
    data = BytesIO(encoded)
    flags = _decode("H", data)
    fields = enumerate(_fields(_PROPERTIES))
    properties = {name: _decode(kind, data) for index, (name, kind) in fields if flags & 0x8000 >> index}
    assert not data.read(), "the properties are too long"
    return properties


def _fields(layout: str) -> list[list[str]]:
    return [field.split(":") for field in layout.split()]


def _encode(kind: str, value: Any) -> bytes:
    if kind == "F":
        return _encode("S", encode_table(value))
    if kind in "sS":
        data = value.encode(errors="surrogateescape") if isinstance(value, str) else bytes(value)
        return struct.pack(">B" if kind == "s" else ">I", len(data)) + data
    return struct.pack(">" + kind, value)


def _encode_value(value: Any) -> bytes:
    match value:
        case Typed("D", parts):
            return b"D" + struct.pack(">BI", *parts)
        case Typed(letter, number):
            return letter.encode() + struct.pack(">" + _FIXED[letter], number)
        case bool() | int():
            return _encode_value(Typed("t" if isinstance(value, bool) else "l", value))
        case str() | bytes():
            return (b"S" if isinstance(value, str) else b"x") + _encode("S", value)
        case dict():
            return b"F" + _encode("F", value)
        case list():
            return b"A" + _encode("S", b"".join(map(_encode_value, value)))
        case None:
            return b"V"
    raise TypeError(f"a table cannot hold {value!r}")


def _unpack(layout: str, data: BytesIO) -> Any:
    values = struct.unpack(">" + layout, data.read(struct.calcsize(">" + layout)))
    return values[0] if len(values) == 1 else values


def _counted(length_layout: str, data: BytesIO) -> bytes:
    return bytes(_unpack(f"{_unpack(length_layout, data)}s", data))


def _decode(kind: str, data: BytesIO) -> Any:
    if kind in "sS":
        return _counted("B" if kind == "s" else "I", data).decode(errors="surrogateescape")
    if kind not in "FA":
        return _unpack(kind, data)
    content = _counted("I", data)
    inner, entries = BytesIO(content), []
    while inner.tell() < len(content):
        entries.append((_decode("s", inner) if kind == "F" else None, _decode_value(inner)))
    return dict(entries) if kind == "F" else [value for _, value in entries]


def _decode_value(data: BytesIO) -> Any:
    letter = data.read(1).decode()
    if letter in _FIXED:
        value = _unpack(_FIXED[letter], data)
        return value if letter in "tl" else Typed(letter, value)
    if letter == "x":
        return _counted("I", data)
    assert letter in ("S", "F", "A", "V"), f"unknown type {letter!r} in a table"
    return None if letter == "V" else _decode(letter, data)
