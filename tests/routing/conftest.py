from contextlib import suppress

import pytest
from monitoring.conftest import make_agent  # noqa: F401
from pika.exceptions import AMQPError
from support.pika_helpers import connect

collect_ignore = ["slow"]


@pytest.fixture
def open_channel():
    """Opens channels in confirm mode, each on a connection of its own."""
    connections = []

    def open_one(broker):
        connections.append(connect(broker))
        channel = connections[-1].channel()
        channel.confirm_delivery()
        return channel

    yield open_one
    for connection in connections:
        with suppress(AMQPError):
            connection.close()


@pytest.fixture
def channel(broker, open_channel):
    return open_channel(broker)
