"""Gives a freshly booted appliance's credentials to the host."""

import io
import os
import secrets
import socket
import ssl
import subprocess
import tarfile
import time
from pathlib import Path

from .guest import CONSUMER, HTTPS, PRODUCER, Guest
from .host import VmError

CREDENTIALS = ["ca.pem", "client.pem", "client.key", "admin-password"]
SNMP_USER = "monitor"


def fetch_credentials(guest: Guest) -> None:
    command = 'd=$(mktemp -d) && pillarctl cert credentials "$d" >&2 && tar -C "$d" -c .; s=$?; rm -r "$d"; exit $s'
    result = subprocess.run(guest.ssh_command(command), stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        raise VmError(f"cannot fetch the credentials: {result.stderr.decode()}")
    with tarfile.open(fileobj=io.BytesIO(result.stdout)) as archive:
        for name in CREDENTIALS:
            file = archive.extractfile(f"./{name}")
            if file is None:
                raise VmError(f"the appliance gave no {name}")
            _write_private(guest.directory / name, file.read())


def add_snmp_user(guest: Guest) -> None:
    auth, privacy = secrets.token_hex(16), secrets.token_hex(16)
    command = f"pillarctl snmp user add {SNMP_USER} --auth sha256 --privacy aes128 --password-stdin"
    guest.ssh(command, stdin=f"{auth}\n{privacy}\n")
    config = f"""\
defVersion 3
defSecurityName {SNMP_USER}
defSecurityLevel authPriv
defAuthType SHA-256
defAuthPassphrase {auth}
defPrivType AES
defPrivPassphrase {privacy}
mibs :
"""
    _write_private(guest.directory / "snmp.conf", config.encode())


def admin_tls(guest: Guest) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=guest.directory / "ca.pem")
    context.load_cert_chain(guest.directory / "client.pem", guest.directory / "client.key")
    return context


def wait_for_agent(guest: Guest, timeout: float = 120) -> None:
    deadline = time.monotonic() + timeout
    while True:
        try:
            with _connect(guest, HTTPS) as connection:
                connection.sendall(b"GET /readyz HTTP/1.0\r\n\r\n")
                answer = connection.recv(100).decode(errors="replace")
        except OSError as error:
            answer = str(error)
        if " 200 " in answer:
            return
        if time.monotonic() > deadline:
            raise VmError(f"the management agent is not ready: {answer}")
        time.sleep(0.5)


def pass_a_message(guest: Guest) -> str:
    """Sends one message in at the producer port, and returns the line that the consumer port delivers."""
    with _connect(guest, CONSUMER) as consumer, _connect(guest, PRODUCER) as producer:
        name = f"hello-{secrets.token_hex(4)}"
        deliveries, receipts = consumer.makefile("rb"), producer.makefile("rb")
        consumer.sendall(f"CREATE_QUEUE {name} EXCLUSIVE\nCREATE_BINDING {name} {name}\nSUBSCRIBE {name}\n".encode())
        _expect(deliveries.readline(), "QUEUE_CREATED")
        _expect(deliveries.readline(), "BINDING_CREATED")
        producer.sendall(f"MESSAGE {name} 12 Hello, world\n".encode())
        _expect(receipts.readline(), "MESSAGE_CREATED")
        delivery = _expect(deliveries.readline(), f"MESSAGE {name} ")
        consumer.sendall(f"MESSAGE_RECEIVED {delivery.split()[2]}\nPING\n".encode())
        _expect(deliveries.readline(), "PONG")
        return delivery


def _expect(line: bytes, start: str) -> str:
    text = line.decode(errors="replace").rstrip()
    if not text.startswith(start):
        raise VmError(f"the broker said `{text}`, where `{start}` was due")
    return text


def _connect(guest: Guest, port: int) -> ssl.SSLSocket:
    connection = socket.create_connection(("127.0.0.1", guest.ports[port]), timeout=30)
    return admin_tls(guest).wrap_socket(connection, server_hostname="localhost")


def _write_private(path: Path, content: bytes) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
