"""Damage to a broker's journal."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pika

from support.broker import Broker
from support.pika_helpers import connect

# With this, a segment has 2 MiB.
SMALL_SEGMENTS = '[limits]\nmin_free_disk = "16MiB"'


def body(number: int) -> bytes:
    return b"<%d>" % number + bytes(1000)


def fill(broker: Broker, numbers: Iterable[int], queues: tuple[str, ...] = ("q",)) -> None:
    with connect(broker) as connection:
        channel = connection.channel()
        for queue in queues:
            channel.queue_declare(queue, durable=True)
        channel.tx_select()
        for number in numbers:
            channel.basic_publish("", queues[number % len(queues)], body(number), pika.BasicProperties(delivery_mode=2))
            if number % 100 == 0:
                channel.tx_commit()
        channel.tx_commit()


def received(broker: Broker, count: int, queue: str = "q", patience: float = 30) -> list[int]:
    """Up to `count` messages, which stay in the queue."""
    numbers = []
    with connect(broker) as connection:
        for _, _, got in connection.channel().consume(queue, inactivity_timeout=patience):
            if got is not None:
                numbers.append(int(got[1 : got.index(b">")]))
                assert got == body(numbers[-1])
            if got is None or len(numbers) == count:
                break
    return numbers


def file_with(broker: Broker, number: int, data_dir: Path | None = None) -> Path:
    files = sorted(((data_dir or broker.data_dir) / "journal").glob("*-0*"))
    return [file for file in files if body(number) in file.read_bytes()][-1]


def flip(broker: Broker, number: int, data_dir: Path | None = None) -> Path:
    """Changes one byte of that message."""
    path = file_with(broker, number, data_dir)
    with path.open("r+b") as file:
        file.seek(file.read().index(body(number)) + 500)
        file.write(b"\1")
    return path


def damaged_broker(make_broker: Callable[..., Broker], **options: Any) -> Broker:
    """A single broker with 6,000 messages in `q`, and one of them damaged on its disk."""
    broker = make_broker(config=SMALL_SEGMENTS, **options)
    fill(broker, range(6000))
    broker.restart()
    flip(broker, 1500)
    return broker
