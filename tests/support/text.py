"""A small client for the text protocol."""

import socket
import ssl
from dataclasses import dataclass
from typing import Self

from support.system import HOST


@dataclass(frozen=True)
class Delivery:
    queue: str
    id: int
    key: str
    seconds_in_queue: float
    data: bytes


class TextClient:
    def __init__(self, port: int, tls: ssl.SSLContext | None = None, timeout: float = 10) -> None:
        self.socket = socket.create_connection((HOST, port), timeout=timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self._reader = self.socket.makefile("rb")
        self._deliveries: list[Delivery] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()
        self.socket.close()

    def send(self, line: str | bytes) -> None:
        """Sends one command, and does not wait for a reply."""
        self.socket.sendall((line.encode() if isinstance(line, str) else line) + b"\r\n")

    def command(self, line: str | bytes) -> str:
        self.send(line)
        return self.reply()

    def publish(self, key: str, data: bytes) -> str:
        return self.command(f"MESSAGE {key} {len(data)} ".encode() + data)

    def reply(self) -> str:
        """The next line that is not a delivery. Raises EOFError once the server has closed."""
        while isinstance(item := self._read(), Delivery):
            self._deliveries.append(item)
        return item

    def delivery(self) -> Delivery:
        item = self._deliveries.pop(0) if self._deliveries else self._read()
        assert isinstance(item, Delivery), f"expected a delivery, got {item!r}"
        return item

    def pending_deliveries(self) -> list[Delivery]:
        """The deliveries that arrive before the answer to a ping."""
        reply = self.command("PING")
        assert reply == "PONG", reply
        deliveries, self._deliveries = self._deliveries, []
        return deliveries

    def _read(self) -> Delivery | str:
        line = self._reader.readline()
        if not line:
            raise EOFError("the server closed the connection")
        if not line.startswith(b"MESSAGE "):
            assert line.endswith(b"\r\n"), line
            return line[:-2].decode(errors="surrogateescape")
        _, queue, number, key, seconds, rest = line.split(b" ", 5)
        length, _, data = (b"0 \r\n" if rest == b"0\r\n" else rest).partition(b" ")
        data += self._reader.read(int(length) + 2 - len(data))
        assert data[int(length) :] == b"\r\n", data
        name, key_text = (word.decode(errors="surrogateescape") for word in (queue, key))
        return Delivery(name, int(number), key_text, float(seconds), data[:-2])
