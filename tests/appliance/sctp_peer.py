"""Checks the broker's SCTP with Python's socket module and with Proton. It needs a kernel that has SCTP."""

import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import proton_client
from support.broker import Broker
from support.definitions import PASSWORD, USER
from support.system import HOST, free_port, program, wait_until

# From RFC 6458, as Linux numbers them.
SCTP_INITMSG, SCTP_RECVRCVINFO, SCTP_SNDINFO, SCTP_RCVINFO = 2, 32, 2, 3
OPEN, BEGIN, CLOSE, SASL_MECHANISMS, SASL_INIT, SASL_OUTCOME = 0x10, 0x11, 0x18, 0x40, 0x41, 0x44
SASL_HEADER, AMQP_HEADER = b"AMQP\3\1\0\0", b"AMQP\0\1\0\0"


def frame(channel, code, *fields):
    content = b"".join(fields)
    body = bytes([0, 0x53, code, 0xC0, len(content) + 1, len(fields)]) + content
    return struct.pack(">IBBH", len(body) + 8, 2, code >= SASL_MECHANISMS, channel) + body


def sized(code, value):
    return bytes([code, len(value)]) + value


def begin(channel):
    return frame(channel, BEGIN, b"\x40", b"\x43", b"\x52\x64", b"\x52\x64")


class Peer:
    def __init__(self, port, streams=16):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_SCTP)
        self.socket.setsockopt(socket.IPPROTO_SCTP, SCTP_INITMSG, struct.pack("4H", streams, streams, 0, 0))
        self.socket.setsockopt(socket.IPPROTO_SCTP, SCTP_RECVRCVINFO, 1)
        self.socket.settimeout(60)
        self.socket.connect((HOST, port))

    def send(self, message, stream=0):
        self.socket.sendmsg([message], [(socket.IPPROTO_SCTP, SCTP_SNDINFO, struct.pack("H14x", stream))])

    def receive(self):
        """One message and its stream."""
        message, [(_, kind, info)], flags, _ = self.socket.recvmsg(1 << 18, 256)
        assert kind == SCTP_RCVINFO and flags & socket.MSG_EOR
        return message, struct.unpack_from("H", info)[0]

    def receive_frame(self):
        """The performative, channel and stream of a message, which must be exactly one frame."""
        message, stream = self.receive()
        size, channel = struct.unpack_from(">I2xH", message)
        assert size == len(message), message
        return message[10], channel, stream

    def log_in(self):
        self.send(SASL_HEADER)
        self.send(frame(0, SASL_INIT, sized(0xA3, b"PLAIN"), sized(0xA0, f"\0{USER}\0{PASSWORD}".encode())))
        assert self.receive() == (SASL_HEADER, 0)
        assert [self.receive_frame() for _ in range(2)] == [(SASL_MECHANISMS, 0, 0), (SASL_OUTCOME, 0, 0)]
        self.send(AMQP_HEADER)
        assert self.receive() == (AMQP_HEADER, 0)


def check_sessions_are_spread_over_streams(port, streams):
    peer = Peer(port, streams)
    peer.log_in()
    # As if the packet with `open` had been lost once.
    peer.send(begin(1), 1 % streams)
    peer.send(frame(0, OPEN, sized(0xA1, b"peer")))
    for channel in (0, 2, 7):
        peer.send(begin(channel), channel % streams)
    peer.send(frame(0, CLOSE))
    expected = [(BEGIN, channel, channel % streams) for channel in (1, 0, 2, 7)]
    assert [peer.receive_frame() for _ in range(6)] == [(OPEN, 0, 0), *expected, (CLOSE, 0, 0)]
    peer.socket.close()


def check_what_is_refused(broker, port):
    for message in (SASL_HEADER * 2, begin(0)[:-1], b"PING\r\n"):
        peer = Peer(port)
        peer.send(message)
        assert peer.socket.recv(64) == b""
    assert broker.log.count("exactly one AMQP 1.0 frame") == 3
    peer = Peer(port)
    peer.send(b"AMQP\0\0\x09\1")
    assert peer.receive() == (SASL_HEADER, 0) and peer.socket.recv(64) == b""


def start_bridge(processes, scheme, to, log):
    port = free_port()
    command = [program("pillarbox"), "bridge", "--listen", f"{scheme}://{HOST}:{port}", "--to", to]
    processes.append(subprocess.Popen(command, stderr=log.open("w")))
    wait_until(lambda: "bridging" in log.read_text(), "the bridge", 60)
    return port


def check_proton(port):
    connection = proton_client.proton.utils.BlockingConnection(f"{HOST}:{port}", 60, user=USER, password=PASSWORD)
    # The large one takes many frames, and more than fills the sockets' buffers.
    bodies = [b"small", bytes(range(256)) * 4000, b"last"]
    proton_client.send(connection, "jobs", *bodies, inferred=True)
    receiver = connection.create_receiver("jobs")
    for body in bodies:
        assert receiver.receive().body == body
        receiver.accept()
    connection.close()


def main(directory):
    jobs = {"queues": [{"name": "jobs", "vhost": "/", "durable": True}]}
    broker, processes = Broker(directory, definitions=jobs, config='[limits]\nhandshake_timeout = "60s"'), []
    port = broker.ports["both"]
    with broker.config_file.open("a") as config:
        config.write(f'[[listener]]\nrole = "both"\naddress = "{HOST}:{port}"\ntransport = "sctp"\n')
    try:
        broker.start(120)
        wait_until(lambda: f"listening on sctp://{HOST}:{port}: role both, unencrypted" in broker.log, "SCTP")
        [row] = [line for line in broker.ctl("status").stdout.splitlines() if "sctp://" in line]
        assert "unencrypted" in row
        for streams in (16, 3, 1):
            check_sessions_are_spread_over_streams(port, streams)
        check_what_is_refused(broker, port)
        check_proton(start_bridge(processes, "tcp", f"sctp://{HOST}:{port}", directory / "to.log"))
        to_websocket = start_bridge(processes, "sctp", f"ws://{HOST}:{port}", directory / "from.log")
        check_sessions_are_spread_over_streams(to_websocket, 16)
        print("SCTP works")
    finally:
        for process in processes:
            process.kill()
        broker.kill()
        print(*(log.read_text() for log in directory.glob("*.log")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
