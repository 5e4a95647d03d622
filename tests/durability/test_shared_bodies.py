"""A body that many queues hold is counted, spilled and dead-lettered once."""

import shutil
from pathlib import Path

import pika
import pytest
from stored import body, disk_bytes, peak_memory, store
from support.pika_helpers import connect, get, ready
from support.system import wait_until

MIB = 1 << 20


def with_fanout(make_broker, count, memory, **arguments):
    names = [f"q{number}" for number in range(count)]
    queues = [{"name": name, "vhost": "/", "durable": False, "arguments": arguments} for name in names]
    binding = {"source": "amq.fanout", "vhost": "/", "destination_type": "queue", "routing_key": ""}
    definitions = {"queues": queues, "bindings": [binding | {"destination": name} for name in names]}
    broker = make_broker(definitions=definitions, config=f'[limits]\nmemory = "{memory}"')
    channel = connect(broker).channel()
    channel.confirm_delivery()
    return broker, channel


def test_one_message_to_ten_thousand_queues_counts_once(make_broker):
    broker, channel = with_fanout(make_broker, 10_000, "256MiB")
    channel.basic_publish("amq.fanout", "", body(0, 1_000_000))
    status = broker.ctl_json("status")
    assert (status["alarms"], status["memory"]["used_bytes"] < 8 * MIB) == ([], True)
    assert get(channel, "q9999").body == body(0, 1_000_000)
    assert disk_bytes(broker.data_dir / "spill") < MIB


def padded(number, **properties):
    return pika.BasicProperties(headers={"padding": body(number, 100_000).decode()}, **properties)


def test_large_headers_to_ten_thousand_queues_count_once(make_broker):
    broker, channel = with_fanout(make_broker, 10_000, "256MiB")
    channel.basic_publish("amq.fanout", "", b"small", padded(0))
    status = broker.ctl_json("status")
    assert (status["alarms"], status["memory"]["used_bytes"] < 8 * MIB) == ([], True)
    message = get(channel, "q9999")
    assert (message.body, message.properties.headers) == (b"small", padded(0).headers)


@pytest.mark.parametrize("dead_lettered", [False, True])
def test_large_headers_spill_once_and_come_back_whole(make_broker, dead_lettered):
    broker, channel = with_fanout(make_broker, 20, "16MiB")
    if dead_lettered:
        # Its body is shared before it dies, and its new headers are not.
        channel.exchange_declare("first", "fanout")
        for queue, arguments in [("a", {"x-dead-letter-exchange": "amq.fanout"}), ("b", {})]:
            channel.queue_declare(queue, arguments={"x-max-length": 0} | arguments)
            channel.queue_bind(queue, "first")
    for number in range(200):
        channel.basic_publish("first" if dead_lettered else "amq.fanout", "", body(number), padded(number))
    wait_until(lambda: ready(channel, "q19") == 200, "the last message")
    assert 5 * MIB < disk_bytes(broker.data_dir / "spill") < 25 * MIB
    for queue in ("q0", "q19"):
        for number in range(200):
            message = get(channel, queue, True)
            assert message.body == body(number)
            assert message.properties.headers["padding"] == padded(number).headers["padding"]


def test_dead_letters_that_are_delayed_still_share_their_body(broker):
    channel = connect(broker).channel()
    channel.confirm_delivery()
    channel.exchange_declare("later", "x-delayed-message", durable=True, arguments={"x-delayed-type": "fanout"})
    channel.queue_declare("dead", durable=True)
    channel.queue_bind("dead", "later")
    for number in range(50):
        channel.queue_declare(
            f"q{number}", durable=True, arguments={"x-max-length": 0, "x-dead-letter-exchange": "later"}
        )
        channel.queue_bind(f"q{number}", "amq.fanout")
    channel.basic_publish(
        "amq.fanout", "", body(0, MIB), pika.BasicProperties(delivery_mode=2, headers={"x-delay": 50})
    )
    wait_until(lambda: ready(channel, "dead") == 50, "the dead letters")
    channel.exchange_delete("later")
    channel = connect(broker.restart()).channel()
    assert disk_bytes(broker.data_dir / "journal") - (broker.data_dir / "journal/reserve").stat().st_size < 3 * MIB
    assert [get(channel, "dead", True).body for _ in range(50)] == [body(0, MIB)] * 50


def test_dead_letters_that_an_earlier_build_stored_by_reference_come_whole(make_broker):
    """Each of two bodies died in two queues: the first before the checkpoint, and the second after it."""
    broker = make_broker(start=False)
    shutil.copytree(Path(__file__).parent / "fixtures/v2", broker.data_dir)
    assert "It holds 4 messages" in store("verify", broker.data_dir).stdout
    channel = connect(broker.start()).channel()
    letters = [get(channel, "dead", True) for _ in range(4)]
    found = sorted((letter.body, letter.properties.headers["x-first-death-queue"]) for letter in letters)
    assert found == [(body(number, 17_000), queue) for number in range(2) for queue in ("q0", "q1")]


def test_shared_bodies_spill_once_and_come_back_whole(make_broker):
    broker, channel = with_fanout(make_broker, 20, "16MiB")
    for number in range(150):
        channel.basic_publish("amq.fanout", "", body(number, 200_000))
    assert 15 * MIB < disk_bytes(broker.data_dir / "spill") < 35 * MIB
    for queue in ("q0", "q19"):
        assert [get(channel, queue, True).body for _ in range(150)] == [body(n, 200_000) for n in range(150)]
    for number in range(20):
        channel.queue_delete(f"q{number}")
    wait_until(lambda: disk_bytes(broker.data_dir / "spill") < 2 * MIB, "the space to come back")


@pytest.mark.parametrize("death", [{"x-message-ttl": 100}, {"x-max-length": 0}])
def test_the_dead_letters_of_a_shared_body_share_it(make_broker, death):
    onward = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    broker, channel = with_fanout(make_broker, 500, "256MiB", **death, **onward)
    channel.queue_declare("dead")
    before = peak_memory(broker)
    channel.basic_publish("amq.fanout", "", body(0, 1_000_000))
    wait_until(lambda: ready(channel, "dead") == 500, "the dead letters")
    assert (peak_memory(broker) - before < 30 * MIB, disk_bytes(broker.data_dir / "spill") < MIB) == (True, True)
    letters = [get(channel, "dead") for _ in range(3)]
    assert {letter.body for letter in letters} == {body(0, 1_000_000)}
    assert len({letter.properties.headers["x-first-death-queue"] for letter in letters}) == 3
