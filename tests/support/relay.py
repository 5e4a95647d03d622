"""A link between members that can be made long, narrow, or refusing."""

import socket
import threading
import time
from contextlib import suppress
from queue import Queue

from support.cluster import Member
from support.system import HOST, free_port


class Relay:
    """The members `callers` reach `member` through it, from their next start on."""

    def __init__(self, member: Member, callers: list[Member]) -> None:
        self.delay, self.bytes_per_second = 0.0, float("inf")
        self.target, port = int(member.address.rsplit(":", 1)[1]), free_port()
        self.sockets = [socket.create_server((HOST, port))]
        for caller in callers:
            caller.config_file.write_text(caller.config_file.read_text().replace(member.address, f"{HOST}:{port}"))
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        """Ends its connections, and refuses new ones."""
        for each in self.sockets:
            with each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                self.sockets.append(near := self.sockets[0].accept()[0])
                try:
                    self.sockets.append(far := socket.create_connection((HOST, self.target)))
                except ConnectionRefusedError:
                    near.close()
                    continue
                for source, sink in ((near, far), (far, near)):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    pieces: Queue[tuple[float, bytes]] = Queue(8)
                    threading.Thread(target=self._read, args=(source, pieces), daemon=True).start()
                    threading.Thread(target=self._write, args=(sink, pieces), daemon=True).start()

    def _read(self, source: socket.socket, pieces: Queue[tuple[float, bytes]]) -> None:
        with suppress(OSError):
            while piece := source.recv(65536):
                pieces.put((time.monotonic() + self.delay, piece))
        pieces.put((0, b""))

    def _write(self, sink: socket.socket, pieces: Queue[tuple[float, bytes]]) -> None:
        with suppress(OSError):
            while (item := pieces.get())[1]:
                time.sleep(max(0, item[0] - time.monotonic()))
                sink.sendall(item[1])
                time.sleep(len(item[1]) / self.bytes_per_second)
            sink.shutdown(socket.SHUT_RDWR)
