"""Stock clients that reconnect for ever, and keep their own records."""

import itertools
import threading
import time

import amqp
import pika
from pika.adapters.utils.connection_workflow import AMQPConnectorException
from support.cluster import PATIENCE
from support.definitions import PASSWORD, USER
from support.system import wait_until

QUEUE = "orders"


class Client(threading.Thread):
    """pika's `heartbeat` is a minute by default, so it is not the client that notices a failure."""

    def __init__(self, name, addresses, tls=None, queue=QUEUE, heartbeat=None):
        super().__init__(name=name, daemon=True)
        self.tls, self.queue, self.heartbeat = tls, queue, heartbeat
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
        login = pika.PlainCredentials(USER, PASSWORD)
        parameters = pika.ConnectionParameters(host, port, credentials=login, socket_timeout=0.3, stack_timeout=5)
        parameters.heartbeat = self.heartbeat
        parameters.ssl_options = self.tls and pika.SSLOptions(self.tls, host)
        channel = pika.BlockingConnection(parameters).channel()
        channel.queue_declare(self.queue, durable=True)
        self.connections += 1
        return channel


class Producer(Client):
    """pika. It sends each body once, so one that was not confirmed may or may not arrive."""

    def __init__(self, *arguments, size=0, delay=0.002, **options):
        super().__init__(*arguments, **options)
        self.size, self.delay = size, delay
        self.sent, self.confirmed = [], []

    def work(self, host, port):
        channel, persistent = self.pika_channel(host, port), pika.BasicProperties(delivery_mode=2)
        channel.confirm_delivery()
        self.produce(lambda body: channel.basic_publish("", self.queue, body, persistent))

    def produce(self, publish):
        while not self.stopping:
            self.sent.append(f"{self.name} {len(self.sent)}")
            publish(self.sent[-1].ljust(self.size))
            self.confirmed.append(self.sent[-1])
            self.succeed()
            time.sleep(self.delay)


class ListProducer(Producer):
    """py-amqp, which Celery uses. It tries each member's own address in turn."""

    def work(self, host, port):
        times = {"connect_timeout": 1, "read_timeout": 2, "write_timeout": 2}
        connection = amqp.Connection(f"{host}:{port}", USER, PASSWORD, confirm_publish=True, **times)
        try:
            connection.connect()
            channel = connection.channel()
            channel.queue_declare(self.queue, durable=True, auto_delete=False)
            self.connections += 1

            def publish(body):
                channel.basic_publish(amqp.Message(body, delivery_mode=2), routing_key=self.queue, confirm_timeout=2)

            self.produce(publish)
        finally:
            connection.collect()


class Consumer(Client):
    """pika. It stays a little behind, so that each failure finds confirmed messages that only the cluster has."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        # Each delivery's body, and whether it was marked as redelivered.
        self.received, self.marks = [], []
        self.delay = 0.003

    def work(self, host, port):
        channel = self.pika_channel(host, port)
        channel.basic_qos(prefetch_count=20)
        for method, _, body in channel.consume(self.queue):
            self.marks.append(method.redelivered)
            self.received.append(body.decode().rstrip())
            channel.basic_ack(method.delivery_tag)
            self.succeed()
            time.sleep(self.delay)


class Traffic:
    """Two producers and a consumer of one queue, and a producer whose queue is read only at the end.

    pika goes to `addresses` and py-amqp to `listed`.
    """

    def __init__(self, addresses, listed, heartbeat=None):
        kept = {"queue": "archive", "heartbeat": heartbeat}
        self.producers = [
            Producer("pika", addresses, heartbeat=heartbeat),
            ListProducer("listed", listed),
            Producer("archived", addresses, size=1000, delay=0.01, **kept),
        ]
        self.consumer = Consumer("consumer", addresses, heartbeat=heartbeat)
        self.auditor = Consumer("auditor", addresses, **kept)
        self.clients = [*self.producers, self.consumer]

    def __enter__(self):
        for client in self.clients:
            client.start()
        return self

    def __exit__(self, *_):
        for client in (*self.clients, self.auditor):
            client.stopping = True

    def carry_on(self, seconds=0.3):
        """Waits until each client has had a success, at least that long from now."""
        due = time.monotonic() + seconds
        for client in self.clients:
            wait_until(lambda client=client: client.last > due, f"the client {client.name}", PATIENCE)

    def finish(self, leader):
        """Drains both queues, and judges the clients' records."""
        for producer in self.producers:
            producer.stopping = True
        for producer in self.producers:
            producer.join(PATIENCE)
        self.consumer.delay = self.auditor.delay = 0
        self.auditor.start()

        def is_drained():
            queues = [own for own in leader.ctl_json("queue", "list") if own["name"] in (QUEUE, self.auditor.queue)]
            return len(queues) == 2 and not any(own["ready"] + own["unacknowledged"] for own in queues)

        wait_until(is_drained, "empty queues", 10 * PATIENCE, pause=0.1)
        confirmed = {body for producer in self.producers for body in producer.confirmed}
        received = self.consumer.received + self.auditor.received
        # What a connection held when it broke comes late, but marked. The archive has no such excuse.
        late = overtaken(zip(self.consumer.received, self.consumer.marks, strict=True), confirmed)
        late += overtaken(((body, False) for body in self.auditor.received), confirmed)
        return {
            "confirmed": len(confirmed),
            "lost": sorted(confirmed.difference(received)),
            "invented": sorted(set(received) - {body for producer in self.producers for body in producer.sent}),
            "disordered": late,
            "repeated": len(received) - len(set(received)),
        }


def overtaken(deliveries, confirmed):
    """The confirmed bodies that came again, or after a later one of their producer, with no mark of a redelivery."""
    highest, found = {}, []
    for body, marked in deliveries:
        if body in confirmed:
            producer, number = body.split()
            if int(number) > highest.get(producer, -1):
                highest[producer] = int(number)
            elif not marked:
                found.append(body)
    return found
