"""Clients of every kind come and go. The broker's memory and descriptors must stay flat."""

import contextlib
import random
import socket
import statistics
import time
from pathlib import Path

from support import amqp_codec as codec
from support.amqp import RawConnection
from support.broker import Broker
from support.system import HOST, wait_until

from stressing.probes import MIB, descriptors, memory

CASES = {"20 minutes": 1200}
VISITS_PER_SECOND = 20
SAMPLES = 40
# Clients that stay a while, so that some are always connected.
GUESTS = 100
# From the second quarter to the last. The first lets the allocator settle.
MOST_GROWTH = 4 * MIB
# The journal's segments come and go.
MOST_DESCRIPTORS = 4


def works(broker: Broker, rng: random.Random) -> None:
    with RawConnection(broker).open() as client:
        client.call(1, "confirm.select")
        for _ in range(5):
            body = bytes(rng.choice([10, 1000, 100_000]))
            client.publish(1, body, {"delivery_mode": rng.choice([1, 2])}, key="work")
            client.expect("basic.ack")
        while True:
            client.send(1, "basic.get", queue="work")
            if (message := client.read()).name == "basic.get-empty":
                break
            if rng.random() < 0.05:
                return
            client.send(1, "basic.ack", tag=message["tag"])
        client.call(0, "connection.close")


def subscribes(broker: Broker, rng: random.Random) -> RawConnection:
    client, key = RawConnection(broker).open(), f"soak.{rng.random()}.*"
    queue = client.call(1, "queue.declare", exclusive=True)["queue"]
    client.call(1, "queue.bind", queue=queue, exchange="amq.topic", key=key)
    client.call(1, "basic.consume", queue=queue)
    client.publish(1, b"never acknowledged", exchange="amq.topic", key=key)
    return client


def vanishes(broker: Broker, _: random.Random) -> None:
    with RawConnection(broker).open() as client:
        client.call(1, "tx.select")
        client.publish(1, bytes(50_000), key="work")
        client.send(1, "basic.publish", key="work")
        client.socket.sendall(codec.header_frame(1, MIB, {}) + codec.frame(codec.BODY, 1, bytes(1000)))


def types(broker: Broker, rng: random.Random) -> None:
    with broker.text(certificate=broker.admin_certificate) as client:
        queue = f"q{rng.random()}"
        for line in (f"CREATE_QUEUE {queue} DURABLE", f"CREATE_BINDING {queue} {queue}*", f"MESSAGE {queue} 1 x"):
            assert not client.command(line).startswith("ERROR")
        assert client.command(f"DELETE_QUEUE {queue}").startswith("QUEUE_DELETED")


def errs(broker: Broker, rng: random.Random) -> None:
    with broker.text(login=False) as client:
        assert client.command(rng.choice(["LOGIN app stale", "NONSENSE"])).startswith("ERROR")
    with socket.create_connection((HOST, broker.ports["both"])) as plain, contextlib.suppress(ConnectionError):
        plain.sendall(b"\x16" + rng.randbytes(rng.randrange(100)))


def run(seconds: int, directory: Path, share: float) -> tuple[bool, str]:
    rng, visits, resident = random.Random(1), 0, []
    with Broker(directory, tls=True) as broker:
        broker.ctl("queue", "declare", "work")
        before, guests = descriptors(broker), [subscribes(broker, rng) for _ in range(GUESTS)]
        for _ in range(SAMPLES):
            end = time.monotonic() + seconds * share / SAMPLES
            while time.monotonic() < end:
                rng.choice([works, works, vanishes, types, errs])(broker, rng)
                guests.pop(rng.randrange(GUESTS)).drop()
                guests.append(subscribes(broker, rng))
                visits += 2
                time.sleep(2 / VISITS_PER_SECOND)
            broker.ctl(rng.choice(["reload", "status"]))
            resident.append(memory(broker))
        for guest in guests:
            guest.drop()
        wait_until(lambda: not any(port["connections"] for port in broker.ctl_json("status")["listeners"]))
        after = descriptors(broker)
    quarters = [statistics.median(resident[at : at + SAMPLES // 4]) for at in range(0, SAMPLES, SAMPLES // 4)]
    figures = f"{visits:,} clients; MiB by quarter: {', '.join(f'{size / MIB:.1f}' for size in quarters)}"
    flat = quarters[3] - quarters[1] < MOST_GROWTH and after - before <= MOST_DESCRIPTORS
    return flat, f"{figures}; {before} descriptors before and {after} after"
