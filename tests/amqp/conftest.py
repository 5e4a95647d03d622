"""`PILLARBOX_PEER=rabbitmq pytest tests/amqp -m "not pillarbox_only"` checks these tests against RabbitMQ."""

from contextlib import suppress

import pytest
from pika.exceptions import AMQPError
from support import pika_helpers
from support.amqp import RawConnection


@pytest.fixture
def connect(server):
    """Opens pika connections, to the shared broker unless it is given another, and closes them after the test."""
    connections = []

    def open_connection(broker=server, *args, **options):
        connections.append(pika_helpers.connect(broker, *args, **options))
        return connections[-1]

    yield open_connection
    for connection in connections:
        with suppress(AMQPError):
            connection.close()


@pytest.fixture
def connection(connect):
    return connect()


@pytest.fixture
def channel(connection):
    """In confirm mode, so a message is in its queues when `publish` returns."""
    channel = connection.channel()
    channel.confirm_delivery()
    return channel


@pytest.fixture
def queue(channel):
    return pika_helpers.declare(channel)


@pytest.fixture
def raw(server):
    with RawConnection(server) as connection:
        yield connection
