"""Stock clients that reconnect for ever, and keep their own records."""

import itertools
import threading
import time

import amqp
import pika
from pika.adapters.utils.connection_workflow import AMQPConnectorException
from support.definitions import PASSWORD, USER

QUEUE = "orders"


class Client(threading.Thread):
    def __init__(self, name, addresses, tls=None):
        super().__init__(name=name, daemon=True)
        self.tls = tls
        self.addresses = itertools.cycle(addresses)
        self.stopping = False
        # When something last succeeded, and the longest pause since `longest_pause` was last reset.
        self.last, self.longest_pause = time.monotonic(), 0.0
        self.connections = 0

    def run(self):
        while not self.stopping:
            try:
                self.work(*next(self.addresses))
            except (pika.exceptions.AMQPError, AMQPConnectorException, amqp.exceptions.AMQPError, OSError):
                time.sleep(0.05)

    def succeed(self):
        now = time.monotonic()
        self.last, self.longest_pause = now, max(self.longest_pause, now - self.last)

    def pika_channel(self, host, port):
        """With the default heartbeat of a minute, so it is not the client that notices a failure."""
        login = pika.PlainCredentials(USER, PASSWORD)
        parameters = pika.ConnectionParameters(host, port, credentials=login, socket_timeout=0.3, stack_timeout=5)
        parameters.ssl_options = self.tls and pika.SSLOptions(self.tls, host)
        channel = pika.BlockingConnection(parameters).channel()
        channel.queue_declare(QUEUE, durable=True)
        self.connections += 1
        return channel


class Producer(Client):
    """pika. It sends each body once, so one that was not confirmed may or may not arrive."""

    def __init__(self, name, addresses, tls=None):
        super().__init__(name, addresses, tls)
        self.sent, self.confirmed = [], []

    def work(self, host, port):
        channel, persistent = self.pika_channel(host, port), pika.BasicProperties(delivery_mode=2)
        channel.confirm_delivery()
        self.produce(lambda body: channel.basic_publish("", QUEUE, body, persistent))

    def produce(self, publish):
        while not self.stopping:
            self.sent.append(f"{self.name} {len(self.sent)}")
            publish(self.sent[-1])
            self.confirmed.append(self.sent[-1])
            self.succeed()
            time.sleep(0.002)


class ListProducer(Producer):
    """py-amqp, which Celery uses. It tries each member's own address in turn."""

    def work(self, host, port):
        times = {"connect_timeout": 1, "read_timeout": 2, "write_timeout": 2}
        connection = amqp.Connection(f"{host}:{port}", USER, PASSWORD, confirm_publish=True, **times)
        try:
            connection.connect()
            channel = connection.channel()
            channel.queue_declare(QUEUE, durable=True, auto_delete=False)
            self.connections += 1

            def publish(body):
                channel.basic_publish(amqp.Message(body, delivery_mode=2), routing_key=QUEUE, confirm_timeout=2)

            self.produce(publish)
        finally:
            connection.collect()


class Consumer(Client):
    """pika. It stays a little behind, so that each failure finds confirmed messages that only the cluster has."""

    def __init__(self, name, addresses, tls=None):
        super().__init__(name, addresses, tls)
        self.received = []
        self.delay = 0.003

    def work(self, host, port):
        channel = self.pika_channel(host, port)
        channel.basic_qos(prefetch_count=20)
        for method, _, body in channel.consume(QUEUE):
            self.received.append(body.decode())
            channel.basic_ack(method.delivery_tag)
            self.succeed()
            time.sleep(self.delay)
