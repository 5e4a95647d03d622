"""`pillarbox bridge`, between TCP, TLS and WebSocket. The appliance's tests have SCTP."""

import queue as queues
import socket
import struct
import subprocess
import threading

import pika
import pytest
from support.certificates import Authority
from support.definitions import PASSWORD, USER
from support.system import HOST, free_port, program, wait_until
from support.text import TextClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve


def test_pika_crosses_every_transport(bridge, tls_site, name, tmp_path):
    authority = Authority(tmp_path)
    certificate, key = authority.issue("bridge")
    own, trust = ("--certificate", certificate, "--key", key), ("--ca", authority.ca)
    port = bridge("ws", f"wss://localhost:{tls_site.ports['both']}", "--ca", tls_site.ca)
    port = bridge("wss", f"ws://{HOST}:{port}/path", *own)
    port = bridge("tls", f"wss://{HOST}:{port}", *own, *trust)
    port = bridge("tcp", f"tls://{HOST}:{port}", *trust)
    bodies = [b"", b"small", bytes(range(256)) * 8000]
    with pika.BlockingConnection(pika.URLParameters(f"amqp://{USER}:{PASSWORD}@{HOST}:{port}")) as connection:
        channel = connection.channel()
        channel.queue_declare(name)
        for body in bodies:
            channel.basic_publish("", name, body)
        assert [channel.basic_get(name, True)[2] for _ in bodies] == bodies
    assert "closed the connection" not in bridge.log()


def test_each_frame_becomes_one_message_however_it_arrives(bridge):
    frames = [b"AMQP\0\1\0\0"] + [struct.pack(">IBBH", size + 8, 2, 0, 1) + bytes(size) for size in (0, 5, 300_000, 1)]
    seen = queues.Queue()

    def record(peer):
        for message in peer:
            seen.put(message)

    with serve(record, HOST, 0, subprotocols=["amqp"]) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with socket.create_connection((HOST, bridge("tcp", f"ws://{HOST}:{server.socket.getsockname()[1]}"))) as client:
            stream = b"".join(frames)
            client.sendall(stream[:19])
            assert [seen.get(timeout=20) for _ in range(2)] == frames[:2]
            client.sendall(stream[19:] + b"\x7f\0\0\0")
            assert [seen.get(timeout=20) for _ in range(3)] == frames[2:]
            assert client.recv(1) == b""
    assert "a frame is longer than" in bridge.log()


def test_a_browser_reaches_a_tcp_port(bridge, site):
    url = f"ws://{HOST}:{bridge('ws', f'tcp://{HOST}:' + str(site.ports['both']), '--origin', 'https://own.example')}"
    with connect(url, origin="https://own.example", proxy=None) as client:
        client.send("PING\nPING\n")
        assert [client.recv(20), client.recv(20)] == ["PONG\r\n"] * 2
    with pytest.raises(InvalidStatus, match="403"):
        connect(url, origin="https://app.example", proxy=None)


def test_replies_reach_a_client_that_has_shut_its_side(bridge, tls_site):
    certificate, key = tls_site.admin_certificate
    options = ("--ca", tls_site.ca, "--client-certificate", certificate, "--client-key", key)
    port = bridge("tcp", f"tls://localhost:{tls_site.ports['both']}", *options)
    with socket.create_connection((HOST, port), timeout=20) as client:
        client.sendall(b"MESSAGE k 1 x\n")
        client.shutdown(socket.SHUT_WR)
        assert client.makefile("rb").read() == b"MESSAGE_CREATED 0\r\n"


def test_a_server_that_cannot_be_reached_or_trusted_is_logged(bridge, tls_site, tmp_path):
    for options, cause in [
        ((f"tcp://{HOST}:{free_port()}",), "Connection refused"),
        ((f"tls://localhost:{tls_site.ports['both']}", "--ca", Authority(tmp_path).ca), "UnknownIssuer"),
        ((f"sctp://{HOST}:{free_port()}",), "only AMQP 1.0 goes over SCTP"),
    ]:
        with TextClient(bridge("tcp", *options)) as client:
            client.send("PING")
            wait_until(lambda cause=cause: cause in bridge.log(), cause)


@pytest.mark.parametrize(
    ("listen", "more", "cause"),
    [
        ("udp://127.0.0.1:1", [], "the scheme must be"),
        ("tcp://127.0.0.1", [], "needs a port"),
        ("tls://127.0.0.1:1", [], "--certificate and --key"),
        ("tcp://127.0.0.1:1", ["--ca", "ca.pem"], "go with a server on tls://"),
        ("ws://127.0.0.1:1", ["--origin", "example"], "is not an origin"),
    ],
)
def test_a_wrong_command_line_names_the_cause(listen, more, cause):
    command = [program("pillarbox"), "bridge", "--listen", listen, "--to", f"tcp://{HOST}:{free_port()}", *more]
    result = subprocess.run(command, capture_output=True, text=True, timeout=20)
    assert result.returncode != 0 and cause in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"listener_config": 'transport = "sctp"', "tls": True}, "an SCTP listener is unencrypted"),
        ({"config": '[http]\norigins = ["app.example"]'}, "is not an origin"),
        ({"config": '[http]\npush_hosts = ["http://a.example"]'}, "is not a host"),
    ],
)
def test_a_wrong_config_names_the_cause(make_broker, options, cause):
    command = [program("pillarbox"), "check", "--config", make_broker(start=False, **options).config_file]
    result = subprocess.run(command, capture_output=True, text=True, timeout=20)
    assert result.returncode == 2 and cause in result.stderr
