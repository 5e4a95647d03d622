"""What comes back after a stop or a crash, and what does not."""

import contextlib
import itertools
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sample_data
from stored import body, create_queue, drain, fill, ready
from support.amqp import RawConnection
from support.system import wait_until

PERSISTENT = {"delivery_mode": 2}
either_way = pytest.mark.parametrize("kill", [False, True], ids=["stop", "kill"])


def publish_confirmed(client, queue, *messages):
    client.call(2, "channel.open")
    client.call(2, "confirm.select")
    for data, properties in messages:
        client.publish(2, data, properties, key=queue)
        client.expect("basic.ack")
    client.call(2, "channel.close")


def get_all(client, queue):
    messages = []
    while True:
        client.send(1, "basic.get", queue=queue, no_ack=True)
        if (reply := client.read()).name == "basic.get-empty":
            return messages
        messages.append(reply)


@either_way
def test_definitions_and_messages_come_back(broker, kill):
    sample_data.write(broker)
    sample_data.check(broker.restart(kill=kill))


@pytest.mark.parametrize("version", ["v1"])
def test_a_data_directory_of_an_earlier_build_opens(make_broker, version):
    broker = make_broker(start=False)
    shutil.copytree(Path(__file__).parent / "fixtures" / version, broker.data_dir)
    sample_data.check(broker.start())


@either_way
def test_what_is_not_durable_is_gone(broker, kill):
    with RawConnection(broker).open() as client:
        client.call(1, "queue.declare", queue="kept", durable=True)
        client.call(1, "queue.declare", queue="transient")
        client.call(1, "queue.declare", queue="exclusive", durable=True, exclusive=True)
        client.call(1, "queue.declare", queue="deleted", durable=True)
        publish_confirmed(client, "deleted", (b"deleted", PERSISTENT))
        client.call(1, "queue.delete", queue="deleted")
        publish_confirmed(client, "kept", (b"purged", PERSISTENT))
        client.call(1, "queue.purge", queue="kept")
        publish_confirmed(client, "kept", (b"transient", {}), (b"persistent", PERSISTENT))
        if kill:
            broker.kill()
    broker.restart(kill=kill)
    assert [queue["name"] for queue in broker.ctl_json("queue", "list")] == ["kept"]
    with RawConnection(broker).open() as client:
        assert [message.body for message in get_all(client, "kept")] == [b"persistent"]


def test_a_clean_stop_remembers_what_was_acknowledged_and_delivered(broker):
    with RawConnection(broker).open() as client:
        client.call(1, "queue.declare", queue="q", durable=True)
        publish_confirmed(client, "q", *((data, PERSISTENT) for data in (b"held", b"done", b"fresh")))
        tags = [client.call(1, "basic.get", queue="q")["tag"] for _ in range(2)]
        client.send(1, "basic.ack", tag=tags[1])
        client.call(1, "basic.qos")
        broker.restart().restart()
    with RawConnection(broker).open() as client:
        found = [(message.body, message["redelivered"]) for message in get_all(client, "q")]
    assert found == [(b"held", True), (b"fresh", False)]


def test_a_stop_takes_a_durable_auto_delete_queue_only_if_it_is_empty(broker):
    with RawConnection(broker).open() as client:
        for queue in ("backlog", "empty"):
            client.call(1, "queue.declare", queue=queue, durable=True, auto_delete=True)
        publish_confirmed(client, "backlog", (b"a", PERSISTENT), (b"b", PERSISTENT))
        for queue in ("empty", "backlog"):
            client.call(1, "basic.consume", queue=queue)
        broker.restart()
    assert [(queue["name"], queue["ready"]) for queue in broker.ctl_json("queue", "list")] == [("backlog", 2)]


def test_what_may_have_been_delivered_before_a_crash_stays_marked(broker):
    with RawConnection(broker).open() as client:
        client.call(1, "queue.declare", queue="q", durable=True)
        publish_confirmed(client, "q", (b"held", PERSISTENT))
        client.call(1, "basic.get", queue="q")
        broker.restart(kill=True)
    with RawConnection(broker).open() as client:
        publish_confirmed(client, "q", (b"fresh", PERSISTENT))
    with RawConnection(broker.restart()).open() as client:
        assert [message["redelivered"] for message in get_all(client, "q")] == [True, False]


def test_a_message_in_two_queues_is_settled_in_each_by_itself(broker):
    for queue in ("a", "b"):
        create_queue(broker, queue)
    with broker.text() as client:
        client.command("CREATE_BINDING b a")
        assert [client.publish("a", body(number)) for number in range(3)] == ["MESSAGE_CREATED 2"] * 3
    assert drain(broker, "a", 2) == [0, 1]
    broker.restart()
    assert (drain(broker, "a"), drain(broker, "b")) == ([2], [0, 1, 2])


def test_a_message_expires_while_the_broker_is_down(broker):
    with RawConnection(broker).open() as client:
        client.call(1, "queue.declare", queue="q", durable=True)
        publish_confirmed(client, "q", (body(1), PERSISTENT), (body(2), PERSISTENT | {"expiration": "300"}))
    broker.kill()
    time.sleep(0.3)
    broker.start()
    wait_until(lambda: ready(broker, "q") == 1)
    assert drain(broker, "q") == [1]


def test_an_open_transaction_leaves_nothing(broker):
    with RawConnection(broker).open() as client:
        client.call(1, "queue.declare", queue="q", durable=True)
        client.call(1, "tx.select")
        for number in range(4):
            client.publish(1, body(number), PERSISTENT, key="q")
            if number == 1:
                client.call(1, "tx.commit")
        client.call(1, "queue.declare", queue="after", durable=True)
        broker.restart(kill=True)
    assert drain(broker, "q") == [0, 1]


class Stream:
    """Numbered messages for one queue, sent in bursts until the broker dies."""

    def __init__(self, queue, burst):
        self.queue, self.burst = queue, burst
        self.sent, self.confirmed, self.received = 0, set(), set()

    def bursts(self):
        while True:
            self.sent += self.burst
            yield range(self.sent - self.burst, self.sent)

    def over_text(self, broker):
        with broker.text("producer") as client:
            for numbers in self.bursts():
                client.send(b"\n".join(b"MESSAGE %s 100 %s" % (self.queue.encode(), body(n)) for n in numbers))
                for number in numbers:
                    assert client.reply() == "MESSAGE_CREATED 1"
                    self.confirmed.add(number)

    def over_amqp(self, broker):
        with RawConnection(broker, "producer").open() as client:
            client.call(1, "confirm.select")
            before = self.sent
            for numbers in self.bursts():
                for number in numbers:
                    client.publish(1, body(number), PERSISTENT, key=self.queue)
                while not self.confirmed.issuperset(numbers):
                    ack = client.expect("basic.ack")
                    last = before + ack["tag"] - 1
                    self.confirmed.update(range(numbers.start if ack["multiple"] else last, last + 1))

    def consume(self, broker):
        with broker.text("consumer") as client:
            client.send(f"SUBSCRIBE {self.queue}")
            while delivery := client.delivery():
                self.received.add(int(delivery.data[:9]))
                client.send(f"MESSAGE_RECEIVED {delivery.id}")


def test_no_confirmed_message_is_lost_to_kill_9_under_load(tls_broker):
    streams = text, amqp, consumed = Stream("text", 200), Stream("amqp", 50), Stream("consumed", 20)
    for stream in streams:
        create_queue(tls_broker, stream.queue)
    delays = random.Random(3)
    for _ in range(10):
        with ThreadPoolExecutor(4) as pool:
            goals = [len(stream.confirmed) + 1 for stream in streams]
            jobs = [pool.submit(job, tls_broker) for job in (text.over_text, amqp.over_amqp, consumed.over_text)]
            jobs.append(pool.submit(consumed.consume, tls_broker))
            try:
                for stream, goal in zip(streams, goals, strict=True):
                    wait_until(lambda stream=stream, goal=goal: len(stream.confirmed) >= goal, "confirms")
                time.sleep(delays.uniform(0.05, 0.3))
            finally:
                tls_broker.kill()
        for job in jobs[:3]:
            with contextlib.suppress(EOFError, OSError):
                job.result()
        tls_broker.start()

    assert consumed.received
    for stream in streams:
        numbers = drain(tls_broker, stream.queue)
        assert stream.confirmed <= stream.received.union(numbers) <= set(range(stream.sent))
        assert all(earlier < later for earlier, later in itertools.pairwise(numbers))


def test_a_stop_under_load_confirms_what_it_keeps(broker):
    create_queue(broker, "q")
    fill(broker, "q", range(10))
    assert drain(broker, "q") == list(range(10))
    stream = Stream("q", 200)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(stream.over_text, broker)
        wait_until(lambda: len(stream.confirmed) > 1000)
        assert broker.stop() == 0
    assert stream.confirmed <= set(drain(broker.start(), "q"))
