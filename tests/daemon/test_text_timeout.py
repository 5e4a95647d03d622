"""A text consumer is held to the acknowledgement timeout, as those of the other protocols are."""

import pytest
from support.pika_helpers import connect, get, publish


@pytest.mark.parametrize("set_by", ["argument", "policy", "config"])
def test_a_delivery_that_is_not_acknowledged_goes_back(make_broker, set_by):
    broker = make_broker(config='[limits]\nack_timeout = "1s"' * (set_by == "config"))
    with connect(broker) as connection, broker.text() as client:
        channel = connection.channel()
        channel.queue_declare("jobs", arguments={"x-consumer-timeout": 1000} if set_by == "argument" else {})
        if set_by == "policy":
            broker.ctl("policy", "set", "prompt", "^jobs$", '{"consumer-timeout": 1000}')
        publish(channel, "jobs", "done", "forgotten")
        client.send("SUBSCRIBE jobs")
        done, _ = client.delivery(), client.delivery()
        client.send(f"MESSAGE_RECEIVED {done.id}")
        assert client.reply() == "ERROR UNAVAILABLE closing: the acknowledgement of a delivery timed out"
        again = get(channel, "jobs")
        assert (again.body, again.method.redelivered, again.method.message_count) == (b"forgotten", True, 0)
