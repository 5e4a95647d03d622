"""Ten times as many of something must cost about ten times the broker's processor time and memory."""

import resource
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from support import amqp_codec as codec
from support.amqp import RawConnection
from support.broker import Broker
from support.system import wait_until

from stressing.probes import cpu_seconds, memory, patient

# Larger tables miss the caches more, and grow by doubling.
GOAL = 20


@dataclass(frozen=True)
class Case:
    count: int
    # Whatever it makes goes when the stack closes.
    make: Callable[[Broker, ExitStack, int], None]


def send_all(client: RawConnection, name: str, names: Iterable[tuple[int, ...]], **fields: Any) -> None:
    """Sends the method once for each tuple, which fills its `%08d`s. It returns once the broker has done them."""
    # Each %08d stands in eight bytes, so the lengths in the frame stay right.
    marked = {key: value.replace("%08d", "@" * 8) if isinstance(value, str) else value for key, value in fields.items()}
    frame = codec.method_frame(1, name, no_wait=True, **marked).replace(b"%", b"%%").replace(b"@" * 8, b"%08d")
    client.socket.sendall(b"".join([frame % numbers for numbers in names]))
    client.call(1, "basic.qos")


def queues(broker: Broker, stack: ExitStack, count: int) -> None:
    client = stack.enter_context(patient(broker))
    send_all(client, "queue.declare", zip(range(count)), queue="q%08d", durable=True)
    stack.callback(send_all, client, "queue.delete", zip(range(count)), queue="q%08d")


def bindings(exchange: str, key: str, to_queues: int, broker: Broker, stack: ExitStack, count: int) -> None:
    queues(broker, stack, to_queues)
    pairs = ((number % to_queues, number) for number in range(count))
    send_all(stack.enter_context(patient(broker)), "queue.bind", pairs, queue="q%08d", exchange=exchange, key=key)


def consumers(broker: Broker, stack: ExitStack, count: int) -> None:
    """They share one queue, and each gets one message."""
    queues(broker, stack, 1)
    client = stack.enter_context(patient(broker))
    client.call(1, "basic.qos", count=1)
    send_all(client, "basic.consume", zip(range(count)), queue="q00000000", consumer="c%08d")
    with patient(broker) as producer:
        publish = codec.method_frame(1, "basic.publish", key="q00000000") + codec.header_frame(1, 0, {})
        producer.socket.sendall(publish * count)
        producer.call(1, "basic.qos")
    for _ in range(count):
        client.expect("basic.deliver")
    stack.callback(client.call, 1, "channel.close")


def connections(broker: Broker, stack: ExitStack, count: int) -> None:
    """Each consumes from an exclusive queue."""
    for _ in range(count):
        client = stack.enter_context(patient(broker))
        client.call(1, "basic.consume", queue=client.call(1, "queue.declare", exclusive=True)["queue"])
    # An idle connection gives its buffers back.
    time.sleep(2)


CASES = {
    "queues": Case(100_000, queues),
    "direct bindings": Case(1_000_000, partial(bindings, "amq.direct", "k%08d", 1000)),
    "topic bindings": Case(1_000_000, partial(bindings, "amq.topic", "md.%08d.*", 1000)),
    "bindings to one queue": Case(1_000_000, partial(bindings, "amq.direct", "k%08d", 1)),
    "consumers": Case(100_000, consumers),
    "connections": Case(min(resource.getrlimit(resource.RLIMIT_NOFILE)[1] - 1100, 28_000), connections),
}


def measure(case: Case, directory: Path, count: int) -> list[float]:
    """Seconds to make them, their bytes, and seconds to remove them."""
    with Broker(directory, config='[limits]\nmemory = "8GiB"') as broker:
        patient(broker).drop()
        with ExitStack() as stack:
            started, resident = cpu_seconds(broker), memory(broker)
            case.make(broker, stack, count)
            made, grown = cpu_seconds(broker), memory(broker) - resident
        wait_until(lambda: broker.ctl_json("status")["totals"]["queues"] == 0, "everything to go", 120)
        return [made - started, grown, cpu_seconds(broker) - made]


def run(case: Case, directory: Path, share: float) -> tuple[bool, str]:
    count = int(case.count * share) // 10 * 10
    few, many = (measure(case, directory / str(size), size) for size in (count // 10, count))
    make, size, remove = ratios = [large / max(small, 1e-3) for small, large in zip(few, many, strict=True)]
    return max(ratios) <= GOAL, (
        f"{count:,} take {many[0]:.2f} s to make ({make:.1f} times a tenth), {many[1] / count:,.0f} bytes each "
        f"({size:.1f} times), and {many[2]:.2f} s to remove ({remove:.1f} times)"
    )
