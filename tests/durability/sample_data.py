"""One of everything that is stored.

To keep a new format as a fixture: `PYTHONPATH=tests python3 tests/durability/sample_data.py DIRECTORY`.
Never write an old one again: it stands for the data that users already have.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from support.amqp import RawConnection
from support.amqp_codec import Typed
from support.broker import Broker

PROPERTIES = {
    "content_type": "text/plain",
    "content_encoding": "utf-8",
    "headers": {"text": "é", "bytes": b"\0\xff", "small": Typed("b", -3), "nested": {"list": [1, None, True]}},
    "delivery_mode": 2,
    "priority": 1,
    "correlation_id": "correlation",
    "reply_to": "reply",
    "message_id": "id",
    "timestamp": 1_700_000_000,
    "type": "type",
    "user_id": "app",
    "app_id": "app id",
}
ARGUMENTS = {"x-max-priority": 3, "x-dead-letter-exchange": "amq.fanout"}


def write(broker):
    broker.ctl("vhost", "add", "shop")
    broker.ctl("user", "add", "clerk", "--password-stdin", stdin="clerk-password\n")
    broker.ctl("permission", "set", "clerk", "--vhost", "shop", "^own", ".*", ".*")
    broker.ctl("policy", "set", "capped", "^capped$", '{"max-length": 1, "overflow": "reject-publish"}')
    with RawConnection(broker).open() as client:
        client.call(1, "confirm.select")
        client.call(1, "exchange.declare", exchange="front", type="topic", durable=True)
        client.call(1, "exchange.declare", exchange="back", type="headers", durable=True, internal=True)
        client.call(1, "exchange.bind", source="front", destination="back", key="order.*")
        client.call(1, "queue.declare", queue="orders", durable=True, arguments=ARGUMENTS)
        client.call(1, "queue.bind", queue="orders", exchange="back", arguments={"x-match": "any", "text": "é"})
        for data, priority in [(b"done", 3), (b"first", 1), (b"", 1), (b"urgent", 2), (bytes(range(256)), 1)]:
            client.publish(1, data, PROPERTIES | {"priority": priority}, exchange="front", key="order.new")
            client.expect("basic.ack")
        client.send(1, "basic.ack", tag=client.call(1, "basic.get", queue="orders")["tag"])
        client.call(1, "basic.qos")
    with broker.text() as client:
        assert client.command("CREATE_QUEUE capped DURABLE") == "QUEUE_CREATED"
        assert client.command("CREATE_BINDING capped sensor.*") == "BINDING_CREATED"
        assert client.publish("sensor.1", b"21.5") == "MESSAGE_CREATED 1"


def check(broker):
    with RawConnection(broker).open() as client:
        client.call(1, "exchange.declare", exchange="front", type="topic", durable=True)
        assert client.call(1, "queue.declare", queue="orders", durable=True, arguments=ARGUMENTS)["messages"] == 4
        client.publish(1, b"new", PROPERTIES, exchange="front", key="order.new")
        for data, priority in [(b"urgent", 2), (b"first", 1), (b"", 1), (bytes(range(256)), 1), (b"new", 1)]:
            message = client.call(1, "basic.get", queue="orders")
            assert (message.body, message.properties) == (data, PROPERTIES | {"priority": priority})
            assert (message["exchange"], message["key"]) == ("front", "order.new")
    with broker.text() as client:
        assert client.publish("sensor.2", b"").startswith("ERROR QUEUE_FULL")
        client.send("SUBSCRIBE capped")
        delivery = client.delivery()
        assert (delivery.key, delivery.data) == ("sensor.1", b"21.5")
    with broker.text(login=False) as client:
        assert client.command("LOGIN clerk clerk-password shop") == "LOGGED_IN"
        assert client.command("CREATE_QUEUE own") == "QUEUE_CREATED"
        assert client.command("CREATE_QUEUE other").startswith("ERROR ACCESS_REFUSED")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Broker(Path(scratch)) as running:
        write(running)
        assert running.stop() == 0
        # The journal alone: the rest of a data directory holds private keys.
        shutil.copytree(running.data_dir / "journal", Path(sys.argv[1]) / "journal")
