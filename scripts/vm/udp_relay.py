"""Forwards one UDP port on the loopback to a guest.

With restrict=on, QEMU lets forwarded datagrams in and drops the answers. So it mirrors the guest's frames to this
process, which hands the answers back to whoever asked. The guest can still reach nobody else. It ends with QEMU.
"""

import select
import socket
import struct
import sys

MAX_CLIENTS = 256
MAX_PARTIAL_DATAGRAMS = 16
IPV4, UDP, MORE_FRAGMENTS = b"\x08\x00", 17, 0x2000


class Relay:
    def __init__(self, public: socket.socket, qemu_port: int, guest_port: int) -> None:
        self.public, self.qemu_port, self.guest_port = public, qemu_port, guest_port
        # Each client has a socket of its own. The guest sees its port, which tells the answers apart.
        self.clients: dict[tuple[str, int], socket.socket] = {}
        self.partial: dict[int, bytes] = {}

    def pass_request(self) -> None:
        request, client = self.public.recvfrom(65535)
        sender = self.clients.pop(client, None)
        if sender is None:
            sender = socket.socket(type=socket.SOCK_DGRAM)
            sender.bind(("127.0.0.1", 0))
        self.clients[client] = sender
        if len(self.clients) > MAX_CLIENTS:
            self.clients.pop(next(iter(self.clients))).close()
        sender.sendto(request, ("127.0.0.1", self.qemu_port))

    def inspect(self, frame: bytes) -> None:
        if len(frame) < 34 or frame[12:14] != IPV4 or frame[23] != UDP:
            return
        length, identity, fragment = struct.unpack_from("!HHH", frame, 16)
        # A guest sends the fragments of a datagram in order.
        earlier = self.partial.pop(identity, b"") if fragment & 0x1FFF else b""
        if len(earlier) != (fragment & 0x1FFF) * 8:
            return
        datagram = earlier + frame[14 + (frame[14] & 0xF) * 4 : 14 + length]
        if fragment & MORE_FRAGMENTS:
            if len(self.partial) == MAX_PARTIAL_DATAGRAMS:
                self.partial.clear()
            self.partial[identity] = datagram
        elif len(datagram) >= 8:
            self.pass_answer(datagram)

    def pass_answer(self, datagram: bytes) -> None:
        source, destination = struct.unpack_from("!HH", datagram)
        for client, sender in self.clients.items():
            if source == self.guest_port and sender.getsockname()[1] == destination:
                self.public.sendto(datagram[8:], client)

    def run(self, mirror: socket.socket) -> None:
        pending = bytearray()
        while True:
            ready, _, _ = select.select([self.public, mirror], [], [])
            if self.public in ready:
                self.pass_request()
            if mirror in ready:
                if not (received := mirror.recv(1 << 18)):
                    return
                pending += received
                # Each frame comes after its length.
                while len(pending) >= (end := 4 + int.from_bytes(pending[:4], "big")):
                    self.inspect(bytes(pending[4:end]))
                    del pending[:end]


if __name__ == "__main__":
    public_fd, mirror_fd, qemu_port, guest_port = map(int, sys.argv[1:])
    Relay(socket.socket(fileno=public_fd), qemu_port, guest_port).run(socket.socket(fileno=mirror_fd))
