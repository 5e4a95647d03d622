"""Short ways to say common things with pika."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pika
import pytest
from pika.adapters.blocking_connection import BlockingChannel
from pika.exceptions import ChannelClosedByBroker, ConnectionClosedByBroker

from support.broker import Broker
from support.rabbitmq import RabbitMQ
from support.system import wait_until


class Message(NamedTuple):
    method: Any
    properties: pika.BasicProperties
    body: bytes


def connect(
    server: Broker | RabbitMQ, role: str = "both", certificate: tuple[Path, Path] | None = None, **login: str
) -> pika.BlockingConnection:
    parameters = pika.URLParameters(server.url(role, **login))
    if server.tls:
        parameters.ssl_options = pika.SSLOptions(server.tls_context(certificate), "localhost")
    if certificate:
        parameters.credentials = pika.credentials.ExternalCredentials()
    return pika.BlockingConnection(parameters)


@contextmanager
def channel_error(code: int, *words: str) -> Iterator[None]:
    """The block must make the broker close the channel, with `words` in its explanation."""
    with pytest.raises(ChannelClosedByBroker) as caught:
        yield
    assert caught.value.reply_code == code, caught.value
    assert all(word in caught.value.reply_text for word in words), caught.value


@contextmanager
def connection_error(code: int) -> Iterator[None]:
    with pytest.raises(ConnectionClosedByBroker) as caught:
        yield
    assert caught.value.reply_code == code, caught.value


def sync(channel: BlockingChannel) -> None:
    """Waits until the broker has handled what was sent on the channel."""
    channel.exchange_declare("amq.direct", passive=True)


def declare(channel: BlockingChannel, queue: str = "", **arguments: Any) -> str:
    """Declares a queue. `max_length=1` stands for the argument x-max-length, and so on."""
    table = {"x-" + name.replace("_", "-"): value for name, value in arguments.items()}
    return str(channel.queue_declare(queue, arguments=table).method.queue)


def publish(channel: BlockingChannel, key: str, *bodies: str, exchange: str = "", **properties: Any) -> None:
    for body in bodies:
        channel.basic_publish(exchange, key, body.encode(), pika.BasicProperties(**properties))


def ready(channel: BlockingChannel, queue: str) -> int:
    return int(channel.queue_declare(queue, passive=True).method.message_count)


def exists(connection: pika.BlockingConnection, queue: str) -> bool:
    try:
        with connection.channel() as channel:
            ready(channel, queue)
    except ChannelClosedByBroker as error:
        return bool(error.reply_code != 404)
    return True


def get(channel: BlockingChannel, queue: str, auto_ack: bool = False) -> Message:
    """Waits for a message."""
    return Message(*wait_until(lambda: (got := channel.basic_get(queue, auto_ack))[0] and got, f"a message in {queue}"))


def drain(channel: BlockingChannel, queue: str) -> list[str]:
    """Takes the bodies that are in the queue now."""
    return [body.decode() for _, _, body in iter(lambda: channel.basic_get(queue, True), (None, None, None))]


class Consumer:
    def __init__(self, channel: BlockingChannel, queue: str, **options: Any) -> None:
        self.channel = channel
        self.messages: list[Message] = []
        self.tag = channel.basic_consume(queue, lambda _, *parts: self.messages.append(Message(*parts)), **options)

    def poll(self) -> list[str]:
        """All the bodies that it has been sent so far."""
        sync(self.channel)
        self.channel.connection.process_data_events(0)
        return [message.body.decode() for message in self.messages]

    def wait(self, count: int) -> list[str]:
        """Waits for `count` deliveries in all. What it returns may show that more came."""
        wait_until(lambda: len(self.poll()) >= count, f"{count} deliveries")
        return self.poll()
