"""A body that many queues hold is counted, spilled and dead-lettered once."""

import pytest
from stored import body, disk_bytes, peak_memory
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
