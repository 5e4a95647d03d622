"""Every protocol publishes to every other, through the same queue, on the separate ports and over TLS."""

import base64
import json
import urllib.request

import pika
import proton_client
import pytest
from proton_client import proton
from support import pika_helpers
from support.definitions import PASSWORD, USER

BODY = "é\r\n".encode() + bytes(range(256))
PROPERTIES = {"content_type": "application/x-test", "message_id": "m-1", "headers": {"size": 3, "colour": "red"}}


def post(server, role, path, body=b"", headers=None):
    login = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    url = f"https://localhost:{server.ports[role]}{path}"
    request = urllib.request.Request(url, body, {"Authorization": login, **(headers or {})})
    secure = urllib.request.HTTPSHandler(context=server.tls_context())
    with urllib.request.build_opener(urllib.request.ProxyHandler({}), secure).open(request, timeout=20) as reply:
        return json.load(reply)


class Amqp091:
    def publish(server, key):
        with pika_helpers.connect(server, "producer") as connection:
            channel = connection.channel()
            channel.confirm_delivery()
            channel.basic_publish("pillarbox.text", key, BODY, pika.BasicProperties(**PROPERTIES))

    def consume(server, queue):
        with pika_helpers.connect(server, "consumer") as connection:
            got = pika_helpers.get(connection.channel(), queue, auto_ack=True)
            return got.method.routing_key, got.body, {field: getattr(got.properties, field) for field in PROPERTIES}


class Amqp10:
    def publish(server, key):
        client = proton_client.connect(server, "producer")
        content_type, message_id, headers = PROPERTIES.values()
        fields = {"content_type": content_type, "id": message_id, "properties": headers}
        proton_client.send(client, f"/exchanges/pillarbox.text/{key}", BODY, inferred=True, **fields)
        client.close()

    def consume(server, queue):
        client = proton_client.connect(server, "consumer")
        got, delivery = proton_client.fetch(proton_client.receiver(client, f"/queues/{queue}"))
        proton_client.settle(delivery, proton.Delivery.ACCEPTED)
        client.close()
        properties = dict(zip(PROPERTIES, (got.content_type, got.id, got.properties), strict=True))
        return got.annotations["x-routing-key"], got.body, properties


class Http:
    def publish(server, key):
        content_type, message_id, headers = PROPERTIES.values()
        fields = {"Content-Type": content_type, "Pillarbox-Message-Id": message_id}
        fields["Pillarbox-Headers"] = json.dumps(headers)
        assert post(server, "producer", f"/exchanges/pillarbox.text/{key}", BODY, fields)["queues"] == 1

    def consume(server, queue):
        [got] = post(server, "consumer", f"/queues/{queue}/fetch?wait=10")["messages"]
        return got["key"], base64.b64decode(got["body"]), {field: got["properties"].get(field) for field in PROPERTIES}


class Text:
    """It has no properties."""

    def publish(server, key):
        with server.text("producer") as client:
            assert client.publish(key, BODY).split()[-1] == "1"

    def consume(server, queue):
        with server.text("consumer") as client:
            client.send(f"SUBSCRIBE {queue}")
            got = client.delivery()
            return got.key, got.data, None


PROTOCOLS = [Amqp091, Amqp10, Http, Text]


@pytest.mark.pillarbox_only
@pytest.mark.parametrize("consumer", PROTOCOLS)
@pytest.mark.parametrize("producer", PROTOCOLS)
def test_from_each_to_each(tls_server, producer, consumer, name):
    with pika_helpers.connect(tls_server, "consumer") as connection:
        channel = connection.channel()
        channel.queue_declare(name, durable=True)
        channel.queue_bind(name, "pillarbox.text", name)
    producer.publish(tls_server, name)
    key, body, properties = consumer.consume(tls_server, name)
    assert (key, body) == (name, BODY)
    if Text not in (producer, consumer):
        assert properties == PROPERTIES


@pytest.mark.pillarbox_only
@pytest.mark.parametrize("padding", [1, 20_000])
def test_shared_bodies_reach_an_amqp10_consumer_whole_one_after_another(client, channel, name, padding):
    for queue in (name, f"{name}-twin"):
        channel.queue_declare(queue)
        channel.queue_bind(queue, "amq.direct", name)
    sent = [bytes([number]) * 20_000 for number in range(3)]
    properties = {"padding": "x" * padding}
    proton_client.send(client, f"/exchanges/amq.direct/{name}", *sent, inferred=True, properties=properties)
    assert proton_client.bodies(client, f"/queues/{name}") == sent
    got, _ = proton_client.fetch(proton_client.receiver(client, f"/queues/{name}-twin"))
    assert got.properties == properties
