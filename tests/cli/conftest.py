import pytest
from support.pika_helpers import connect


@pytest.fixture
def channel(broker):
    """A channel with confirms, so that what it has published is in its queues."""
    channel = connect(broker).channel()
    channel.confirm_delivery()
    return channel
