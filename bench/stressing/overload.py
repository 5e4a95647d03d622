"""Producers at full speed under a 256 MiB limit, with consumers that do not help."""

import re
import socket
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from support import amqp_codec as codec
from support.amqp import RawConnection
from support.broker import Broker

from stressing.probes import MIB, discard_input, in_background, memory, patient

LIMIT = 256 * MIB
GOAL = 1.25
SECONDS = 8
# Over all producers and queues.
MOST_BYTES = 1024 * MIB
MOST_MESSAGES = 3_000_000
MARK = re.compile(rb"<(\d{3})(\d{9})>")


@dataclass(frozen=True)
class Case:
    consumers: str = "none"
    size: int = 4096
    producers: int = 2
    queues: int = 1
    persistent: bool = False


CASES = {
    "no consumer, small": Case(size=100),
    "no consumer, persistent": Case(persistent=True),
    "never read": Case("deaf"),
    "never acknowledge": Case("hoarding"),
    "never acknowledge, small and persistent": Case("hoarding", size=100, persistent=True),
    "requeue storm": Case("requeueing"),
    "16 MiB messages": Case("hoarding", size=16 * MIB),
    "16 MiB messages from 40 producers": Case("deaf", size=16 * MIB, producers=40),
    "fan-out to 1,000 queues": Case("hoarding", size=1024, queues=1000),
}


class Producer:
    """Each body starts with the producer's number and the message's."""

    def __init__(self, broker: Broker, case: Case, number: int, count: int) -> None:
        self.client, self.case, self.number, self.count = patient(broker), case, number, count
        self.confirmed = 0
        self.client.call(1, "confirm.select")
        self.threads = [in_background(self._send), in_background(self._hear)]

    def stop(self) -> None:
        self.client.socket.shutdown(socket.SHUT_RDWR)
        for thread in self.threads:
            thread.join()
        self.client.drop()

    def _send(self) -> None:
        size, step = self.case.size, self.client.frame_max - 8
        frames = [codec.method_frame(1, "basic.publish", exchange="amq.fanout")]
        frames.append(codec.header_frame(1, size, {"delivery_mode": 1 + self.case.persistent}))
        body = b"@" * 14 + bytes(size - 14)
        frames += [codec.frame(codec.BODY, 1, body[at : at + step]) for at in range(0, size, step)]
        head, _, tail = b"".join(frames).partition(b"@" * 14)
        batch = max(1, MIB // size)
        for first in range(1, self.count + 1, batch):
            numbers = range(first, min(first + batch, self.count + 1))
            self.client.socket.sendall(b"".join([b"%b<%03d%09d>%b" % (head, self.number, n, tail) for n in numbers]))

    def _hear(self) -> None:
        while True:
            method = self.client.read()
            if method.name == "basic.ack":
                self.confirmed = method["tag"]
            else:
                assert method.name in ("connection.blocked", "connection.unblocked"), method


def start_consumer(broker: Broker, case: Case, queues: range) -> RawConnection:
    client = patient(broker)
    for queue in queues:
        client.send(1, "basic.consume", queue=f"q{queue}", consumer=f"c{queue}", no_wait=True)
    if case.consumers != "deaf":
        in_background(partial(discard_input, client))

    def requeue() -> None:
        while True:
            time.sleep(0.1)
            client.send(1, "basic.recover-async", requeue=True)

    if case.consumers == "requeueing":
        in_background(requeue)
    return client


def count_missing(broker: Broker, queue: int, producers: list[Producer]) -> int:
    """Reads a queue until it has given every confirmed message, or gives no more."""
    wanted = [bytearray(b"\0" + b"\1" * producer.confirmed) for producer in producers]
    with patient(broker) as client:
        client.socket.settimeout(20)
        client.send(1, "basic.consume", queue=f"q{queue}", no_ack=True)
        carried = b""
        while any(1 in numbers for numbers in wanted):
            try:
                data = carried + client.socket.recv(4 * MIB)
            except TimeoutError:
                break
            if data == carried:
                break
            for producer, number in MARK.findall(data):
                if int(number) < len(numbers := wanted[int(producer)]):
                    numbers[int(number)] = 0
            carried = data[-13:]
    return sum(numbers.count(1) for numbers in wanted)


def run(case: Case, directory: Path, share: float) -> tuple[bool, str]:
    count = max(1, int(min(MOST_BYTES / case.size, MOST_MESSAGES) * share / case.producers))
    with Broker(directory, config=f'[limits]\nmemory = "{LIMIT // MIB}MiB"') as broker, patient(broker) as admin:
        for queue in range(case.queues):
            admin.call(1, "queue.declare", queue=f"q{queue}", durable=True)
            admin.call(1, "queue.bind", queue=f"q{queue}", exchange="amq.fanout")
        consumers = [start_consumer(broker, case, range(case.queues)) for _ in range(20 * (case.consumers != "none"))]
        producers = [Producer(broker, case, number, count) for number in range(case.producers)]
        end, slowest = time.monotonic() + SECONDS * share, 0.0
        while (asked := time.monotonic()) < end and any(producer.confirmed < count for producer in producers):
            admin.call(1, "basic.qos")
            slowest = max(slowest, time.monotonic() - asked)
            time.sleep(0.05)
        for producer in producers:
            producer.stop()
        for consumer in consumers:
            consumer.socket.shutdown(socket.SHUT_RDWR)
            consumer.drop()
        missing = sum(count_missing(broker, queue, producers) for queue in {0, case.queues - 1})
        peak, confirmed = memory(broker, "VmHWM") / LIMIT, sum(producer.confirmed for producer in producers)
    queued = confirmed * case.size * case.queues / MIB
    figures = f"peak {peak:.2f} of the limit; {confirmed:,} confirmed ({queued:,.0f} MiB queued), {missing} missing"
    return (
        peak < GOAL and confirmed > 0 and not missing,
        f"{figures}; a bystander waited {slowest * 1e3:.0f} ms at most",
    )
