"""Roles, TLS, certificates, and what a client sees when the broker is full."""

import ssl

import pytest
from support import amqp_codec as codec
from support.amqp import RawConnection
from support.pika_helpers import Consumer, channel_error, declare, drain, get, publish, sync

pytestmark = pytest.mark.pillarbox_only

CONSUMERS_WORK = {
    "consume": Consumer,
    "get": lambda channel, queue: channel.basic_get(queue),
    "purge": lambda channel, queue: channel.queue_purge(queue),
    "unbind": lambda channel, queue: channel.queue_unbind(queue, "amq.direct", "key"),
    "unbind exchange": lambda channel, _: channel.exchange_unbind("amq.fanout", "amq.direct", "key"),
    "delete queue": lambda channel, queue: channel.queue_delete(queue),
    "delete exchange": lambda channel, _: channel.exchange_delete("any"),
}


@pytest.mark.parametrize("action", CONSUMERS_WORK)
def test_the_producer_port_points_to_the_consumer_port(server, connect, channel, queue, action):
    publish(channel, queue, "safe")
    with channel_error(403, "consumer port"):
        CONSUMERS_WORK[action](connect(server, "producer").channel(), queue)
    assert drain(channel, queue) == ["safe"]


def test_the_consumer_port_points_to_the_producer_port(server, connect, channel, queue):
    consumer = connect(server, "consumer").channel()
    with channel_error(403, "producer port"):
        publish(consumer, queue, "refused")
        sync(consumer)
    assert drain(channel, queue) == []


def test_a_producer_may_declare_and_bind(server, connect, name):
    producer = connect(server, "producer").channel()
    producer.exchange_declare(name, "fanout")
    producer.queue_bind(declare(producer, name), name)
    publish(producer, "", "m", exchange=name)
    assert get(connect(server, "consumer").channel(), name).body == b"m"


def test_declare_false(make_broker, connect):
    broker = make_broker(start=False)
    config = broker.config_file.read_text().replace('role = "producer"', 'role = "producer"\ndeclare = false')
    broker.config_file.write_text(config)
    producer = connect(broker.start(), "producer")
    declare(connect(broker, "consumer").channel(), "made")
    with channel_error(403):
        declare(producer.channel(), "other")
    with channel_error(403):
        producer.channel().queue_bind("made", "amq.direct")
    assert producer.channel().queue_declare("made", passive=True).method.queue == "made"


@pytest.mark.parametrize(
    ("version", "label"), [(ssl.TLSVersion.TLSv1_2, "TLSv1.2"), (ssl.TLSVersion.TLSv1_3, "TLSv1.3")]
)
def test_tls_versions(tls_server, version, label):
    context = tls_server.tls_context()
    context.minimum_version = context.maximum_version = version
    with RawConnection(tls_server, tls=context).open() as raw:
        assert raw.socket.version() == label
        queue = raw.call(1, "queue.declare", exclusive=True)["queue"]
        raw.publish(1, b"x" * 100_000, key=queue)
        assert raw.call(1, "basic.get", queue=queue).body == b"x" * 100_000


def test_login_by_certificate(tls_server, connect):
    channel = connect(tls_server, certificate=tls_server.admin_certificate).channel()
    queue = declare(channel)
    publish(channel, queue, "m", user_id="admin")
    assert get(channel, queue).properties.user_id == "admin"


def test_external_needs_a_certificate(tls_server):
    with RawConnection(tls_server) as raw:
        raw.log_in("admin", mechanism="EXTERNAL")
        assert raw.expect("connection.close")["code"] == 403


def test_a_message_over_the_size_limit(make_broker, connect):
    channel = connect(make_broker(config='[limits]\nmessage_size = "1KiB"')).channel()
    queue = declare(channel)
    publish(channel, queue, "x" * 1024)
    assert len(get(channel, queue).body) == 1024
    with channel_error(406, "1024"):
        publish(channel, queue, "x" * 1025)
        sync(channel)


def test_a_blocked_producer_is_told_and_keeps_its_heartbeats(make_broker):
    broker = make_broker(config='[limits]\nmin_free_disk = "1000TiB"')
    with RawConnection(broker).open(heartbeat=1) as producer, RawConnection(broker).open() as consumer:
        producer.publish(1, b"m", key="any")
        assert "disk" in producer.expect("connection.blocked")["reason"]
        # This is longer than a silent client would last if the broker were reading it.
        assert [producer.read_frame()[0] for _ in range(7)] == [codec.HEARTBEAT] * 7
        queue = consumer.call(1, "queue.declare", exclusive=True)["queue"]
        consumer.call(1, "basic.consume", queue=queue)
