"""Messages between protocols. With PILLARBOX_PEER=rabbitmq, the same expectations are put to RabbitMQ."""

import datetime
import uuid

import pika
import pytest
from proton_client import fetch, proton, receiver, send, settle
from support.pika_helpers import get

Message, symbol = proton.Message, proton.symbol
ID = uuid.UUID("0b5c1c1e-8a2d-4f6b-9c3e-1d2f3a4b5c6d")
MOMENT = datetime.datetime.fromtimestamp(1_700_000_000, datetime.UTC)


def moment(value):
    return value.replace(tzinfo=datetime.UTC)


@pytest.fixture
def to_091(client, channel, declare, name):
    sender = client.create_sender(declare())

    def convert(body=b"body", inferred=True, **fields):
        sender.send(Message(body, inferred=inferred, **fields))
        return get(channel, name, auto_ack=True)

    return convert


@pytest.fixture
def from_091(client, channel, declare, name):
    link = receiver(client, declare())

    def convert(body=b"body", **properties):
        channel.basic_publish("", name, body, pika.BasicProperties(**properties))
        message, delivery = fetch(link)
        settle(delivery)
        return message

    return convert


def test_properties_to_091(to_091):
    same = {"content_type": "text/plain", "content_encoding": "gzip", "correlation_id": "c", "priority": 7}
    got = to_091(durable=True, ttl=60, id="m", user_id=b"app", reply_to="r", creation_time=17.5, group_id="g", **same)
    renamed = {"delivery_mode": 2, "expiration": "60000", "message_id": "m", "user_id": "app", "reply_to": "r"}
    found = {field: value for field, value in vars(got.properties).items() if value is not None}
    assert (got.body, found) == (b"body", same | renamed | {"timestamp": 17, "app_id": "g"})


def test_a_reply_address_becomes_a_queue_name(to_091):
    assert to_091(reply_to="/queues/a%2Fb").properties.reply_to == "a/b"


def test_ids_to_091(to_091):
    got = to_091(id=ID, correlation_id=proton.ulong(7)).properties
    assert (got.message_id, got.correlation_id) == (f"urn:uuid:{ID}", "7")
    got = to_091(id=b"\xff", correlation_id="c" * 256).properties
    assert (got.message_id, got.headers) == (None, {"x-message-id": b"\xff", "x-correlation-id": "c" * 256})


def test_headers_to_091(to_091):
    simple = {"text": "é", "long": -(2**40), "flag": True, "none": None, "double": 2.0, "bytes": b"\xff"}
    typed = {"byte": proton.byte(-1), "ulong": proton.ulong(5), "symbol": symbol("s")}
    annotations = {symbol("x-list"): [1, "a"], symbol("x-map"): {"k": 1}, symbol("x-basic-type"): "order"}
    time = {"time": proton.timestamp(1_700_000_000_999)}
    got = to_091(properties=simple | typed | time, annotations=annotations).properties
    assert moment(got.headers.pop("time")) == MOMENT and got.type == "order"
    assert got.headers == simple | typed | {"x-list": [1, "a"], "x-map": {"k": 1}}


def test_a_value_body_goes_to_091_encoded_and_comes_back(to_091, client, channel, declare, name):
    got = to_091("hi", inferred=False)
    assert (got.body, got.properties.type) == (b"\x00\x53\x77\xa1\x02hi", "amqp-1.0")
    channel.basic_publish("", name, got.body, got.properties)
    assert fetch(receiver(client, declare()))[0].body == "hi"


def test_properties_from_091(from_091, name):
    same = {"content_type": "text/plain", "content_encoding": "gzip", "correlation_id": "c", "priority": 7}
    renamed = {"delivery_mode": 2, "expiration": "60000", "message_id": f"urn:uuid:{ID}", "timestamp": 17}
    got = from_091(user_id="app", app_id="g", type="order", reply_to="a/b", **same, **renamed)
    expected = {"durable": True, "ttl": 60, "id": ID, "creation_time": 17, "user_id": b"app", "group_id": "g"}
    expected |= same | {"body": b"body", "inferred": True, "reply_to": "/queues/a%2Fb"}
    assert {field: getattr(got, field) for field in expected} == expected
    assert got.annotations == {"x-basic-type": "order", "x-exchange": "", "x-routing-key": name}


def test_headers_from_091(from_091, name):
    simple = {"text": "é", "long": -(2**40), "flag": True, "none": None, "bytes": b"\xff", "wide": "w" * 300}
    nested = {"x-list": [1, "a"], "x-map": {"k": 1}}
    got = from_091(headers=simple | nested | {"time": MOMENT, "dropped": [1], "CC": ["other"]})
    assert got.properties == simple | {"time": 1_700_000_000_000}
    assert got.annotations == nested | {"x-cc": ["other"], "x-exchange": "", "x-routing-key": name}


def test_routing_sees_application_properties_and_copies(client, channel, declare, name):
    declare(), declare(f"{name}-copy")
    channel.queue_bind(name, "amq.headers", arguments={"to": name, "size": 3})
    routed = Message(b"h", inferred=True, properties={"to": name, "size": 3})
    client.create_sender("/exchanges/amq.headers").send(routed)
    copied = Message(b"c", inferred=True, annotations={symbol("x-cc"): [f"{name}-copy"]})
    client.create_sender(f"/queues/{name}").send(copied)
    assert [get(channel, queue, True).body for queue in (name, name, f"{name}-copy")] == [b"h", b"c", b"c"]


def test_a_dead_letter_has_its_history_in_both_protocols(client, channel, declare, name):
    dead = declare(f"{name}-dead")
    sender = client.create_sender(declare(dead_letter_exchange="", dead_letter_routing_key=f"{name}-dead"))
    sender.send(Message("first", ttl=0.001)), sender.send(Message("second", ttl=0.001))
    message, _ = fetch(receiver(client, dead))
    [death] = message.annotations["x-opt-deaths"].elements
    assert death.pop("first-time") == death.pop("last-time") and death.pop("routing-keys").elements == (name,)
    assert death == {"queue": name, "reason": "expired", "count": 1, "exchange": "", "ttl": 1}
    assert (message.ttl, message.annotations["x-first-death-queue"]) == (0, name)
    [death] = get(channel, f"{name}-dead").properties.headers["x-death"]
    expected = {"queue": name, "reason": "expired", "count": 1, "exchange": "", "original-expiration": "1"}
    assert death.pop("time") and death == expected | {"routing-keys": [name]}


@pytest.mark.pillarbox_only
def test_headers_that_outgrow_a_frame_do_not_end_a_consumer(client, channel, name, declare):
    send(client, declare(), b"body", annotations={proton.symbol("x-many"): [proton.ulong(0)] * 30_000})
    _, properties, _ = channel.basic_get(name, auto_ack=True)
    assert properties.headers == {"x-headers-omitted": True}
