"""An AMQP 0-9-1 client that shows every method, and hides no mistake of its own or of the broker."""

import socket
import ssl
import struct
from dataclasses import dataclass, field
from typing import Any, Self

from support import amqp_codec as codec
from support.broker import Broker
from support.definitions import PASSWORD, USER
from support.rabbitmq import RabbitMQ
from support.system import HOST

CAPABILITIES = ("authentication_failure_close", "consumer_cancel_notify", "connection.blocked", "basic.nack")
WITH_CONTENT = ("basic.deliver", "basic.get-ok", "basic.return")


@dataclass
class Method:
    channel: int
    name: str
    fields: dict[str, Any]
    encoded_properties: bytes = b"\0\0"
    body_frames: list[bytes] = field(default_factory=list, repr=False)

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    @property
    def properties(self) -> dict[str, Any]:
        return codec.decode_properties(self.encoded_properties)

    @property
    def body(self) -> bytes:
        return b"".join(self.body_frames)


class RawConnection:
    """A socket to the broker. `open` does the handshake."""

    def __init__(self, server: Broker | RabbitMQ, role: str = "both", tls: ssl.SSLContext | None = None) -> None:
        self.socket = socket.create_connection((HOST, server.ports[role]), timeout=15)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if server.tls:
            self.socket = (tls or server.tls_context()).wrap_socket(self.socket, server_hostname="localhost")
        self.reader = self.socket.makefile("rb")
        self.frame_max = 131072

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.drop()

    def drop(self) -> None:
        """Closes the socket with no goodbye."""
        self.reader.close()
        self.socket.close()

    def greet(self) -> Method:
        self.socket.sendall(b"AMQP\0\0\x09\x01")
        return self.expect("connection.start")

    def log_in(
        self,
        response: str | bytes = f"\0{USER}\0{PASSWORD}",
        mechanism: str = "PLAIN",
        capabilities: tuple[str, ...] = CAPABILITIES,
    ) -> None:
        self.greet()
        properties = {"capabilities": dict.fromkeys(capabilities, True)}
        self.send(
            0, "connection.start-ok", properties=properties, mechanism=mechanism, response=response, locale="en_US"
        )

    def open(self, vhost: str = "/", frame_max: int = 131072, heartbeat: int = 0, **login: Any) -> Self:
        """Logs in, and opens channel 1."""
        self.log_in(**login)
        self.expect("connection.tune")
        self.frame_max = frame_max
        self.send(0, "connection.tune-ok", channel_max=100, frame_max=frame_max, heartbeat=heartbeat)
        self.call(0, "connection.open", vhost=vhost)
        self.call(1, "channel.open")
        return self

    def send(self, channel: int, name: str, /, **fields: Any) -> None:
        self.socket.sendall(codec.method_frame(channel, name, **fields))

    def call(self, channel: int, name: str, /, **fields: Any) -> Method:
        self.send(channel, name, **fields)
        return self.expect(name + "-ok")

    def publish(self, channel: int, body: bytes, properties: dict[str, Any] | None = None, **fields: Any) -> None:
        frames = [codec.method_frame(channel, "basic.publish", **fields)]
        frames.append(codec.header_frame(channel, len(body), properties or {}))
        step = self.frame_max - 8
        frames += [codec.frame(codec.BODY, channel, body[at : at + step]) for at in range(0, len(body), step)]
        self.socket.sendall(b"".join(frames))

    def expect(self, name: str) -> Method:
        method = self.read()
        assert method.name == name, f"expected {name}, got {method}"
        return method

    def read(self) -> Method:
        """The next method, with its content."""
        channel, payload = self._next(codec.METHOD)
        method = Method(channel, *codec.decode_method(payload))
        if method.name in WITH_CONTENT:
            _, header = self._next(codec.HEADER)
            method.encoded_properties = header[12:]
            missing = struct.unpack_from(">Q", header, 4)[0]
            while missing > 0:
                method.body_frames.append(self._next(codec.BODY)[1])
                missing -= len(method.body_frames[-1])
            assert missing == 0, "the body is longer than its header says"
        return method

    def read_frame(self) -> tuple[int, int, bytes]:
        """Type, channel and payload. Raises EOFError once the broker has closed the socket."""
        kind, channel, size = struct.unpack(">BHI", self._exactly(7))
        payload = self._exactly(size + 1)
        assert payload[-1] == 0xCE, "a frame lacks its end mark"
        assert size + 8 <= self.frame_max, f"a frame of {size + 8} bytes is over frame_max"
        return kind, channel, payload[:-1]

    def _next(self, expected_kind: int) -> tuple[int, bytes]:
        while True:
            kind, channel, payload = self.read_frame()
            if kind != codec.HEARTBEAT:
                assert kind == expected_kind, f"expected a frame of type {expected_kind}, got {kind}"
                return channel, payload

    def _exactly(self, length: int) -> bytes:
        try:
            data = self.reader.read(length)
        except ConnectionResetError:
            data = b""
        if len(data) < length:
            raise EOFError("the broker closed the socket")
        return data
