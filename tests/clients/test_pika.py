"""pika, over TLS, on the separate ports."""

import os
from decimal import Decimal

import pika
from support.pika_helpers import Consumer, connect, get


def test_a_work_queue(tls_server, name):
    with connect(tls_server, "producer") as producing, connect(tls_server, "consumer") as consuming:
        producer, consumer = producing.channel(), consuming.channel()
        producer.queue_declare(name, durable=True)
        producer.confirm_delivery()
        jobs = [f"job {number}".encode() for number in range(200)]
        for job in jobs:
            producer.basic_publish("", name, job, pika.BasicProperties(delivery_mode=2), mandatory=True)

        done = []
        consumer.basic_qos(prefetch_count=10)
        for method, _, body in consumer.consume(name):
            done.append(body)
            consumer.basic_ack(method.delivery_tag)
            if len(done) == len(jobs):
                break
        consumer.cancel()
        assert done == jobs
        assert consumer.queue_delete(name).method.message_count == 0


def test_publish_and_subscribe(tls_server, name):
    with connect(tls_server, "producer") as producing, connect(tls_server, "consumer") as consuming:
        producer, subscribers = producing.channel(), []
        producer.exchange_declare(name, "topic")
        for pattern in ("#", "*.error"):
            channel = consuming.channel()
            queue = channel.queue_declare("", exclusive=True).method.queue
            channel.queue_bind(queue, name, pattern)
            subscribers.append(Consumer(channel, queue, auto_ack=True))
        for key in ("disk.info", "disk.error"):
            producer.basic_publish(name, key, key.encode())
        assert (subscribers[0].wait(2), subscribers[1].wait(1)) == (["disk.info", "disk.error"], ["disk.error"])


def test_a_large_body_with_headers(tls_server):
    with connect(tls_server, "producer") as producing, connect(tls_server, "consumer") as consuming:
        consumer = consuming.channel()
        queue = consumer.queue_declare("", exclusive=True).method.queue
        body, headers = (
            os.urandom(5_000_000),
            {"price": Decimal("1.25"), "tags": ["żółw", {"n": 2**40}], "raw": b"\xff"},
        )
        producing.channel().basic_publish("", queue, body, pika.BasicProperties(headers=headers))
        message = get(consumer, queue)
        assert message.body == body and message.properties.headers == headers
