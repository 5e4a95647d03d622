"""No client fills the disk, and a broker whose disk is full gets out of that."""

from contextlib import ExitStack

import pika
import pytest
from stored import body, create_queue, drain, fill, ready
from support import amqp_codec as codec
from support.amqp import RawConnection
from support.pika_helpers import channel_error, connect
from support.small_disk import MIB, SmallDisk
from support.system import wait_until

SIZE, ALARM = 64 * MIB, 16 * MIB
# Three quarters of the alarm's level, less what keeping the books takes.
RESERVE = ALARM * 3 // 4 - MIB // 2
PERSISTENT = pika.BasicProperties(delivery_mode=2)


@pytest.fixture
def on_small_disk(make_broker):
    with ExitStack() as stack:

        def make(limits=""):
            broker = make_broker(start=False, config=f'[limits]\nmin_free_disk = "{ALARM}B"\n{limits}')
            disk = stack.enter_context(SmallDisk(broker, SIZE))
            return broker.start(), disk

        yield make


def alarms(broker):
    return [alarm["kind"] for alarm in broker.ctl_json("status")["alarms"]]


def confirming(broker):
    channel = connect(broker).channel()
    channel.confirm_delivery()
    return channel


def fan_out_to_dead(channel, queues, **arguments):
    channel.queue_declare("dead", durable=True)
    arguments |= {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
    for number in range(queues):
        channel.queue_declare(f"q{number}", durable=True, arguments=arguments)
        channel.queue_bind(f"q{number}", "amq.fanout")


def test_a_body_that_dies_in_many_queues_is_stored_once(on_small_disk):
    broker, disk = on_small_disk()
    channel = confirming(broker)
    fan_out_to_dead(channel, 100, **{"x-message-ttl": 1000})
    for number in range(100):
        channel.basic_publish("amq.fanout", "", body(number, 100_000), PERSISTENT)
    # Some die before the restart, and some after it.
    wait_until(lambda: ready(broker, "dead") > 0, "the first dead letters")
    broker.restart(kill=True)
    wait_until(lambda: ready(broker, "dead") == 10_000 or alarms(broker), "the dead letters", 60)
    assert (alarms(broker), SIZE - disk.free < 20 * MIB) == ([], True)
    channel = connect(broker.restart()).channel()
    for _ in range(300):
        _, properties, data = channel.basic_get("dead", auto_ack=True)
        assert (data, properties.headers["x-death"][0]["reason"]) == (body(int(data[:9]), 100_000), "expired")
    assert channel.queue_purge("dead").method.message_count == 9700
    wait_until(lambda: SIZE - disk.free < 4 * MIB, "the space to come back")


def test_dead_letters_wait_for_room_and_none_is_lost(on_small_disk):
    broker, disk = on_small_disk()
    channel = confirming(broker)
    fan_out_to_dead(channel, 20, **{"x-message-ttl": 1000})
    # Each dead letter has its own headers.
    properties = pika.BasicProperties(delivery_mode=2, headers={"padding": "x" * 100_000})
    for number in range(40):
        channel.basic_publish("amq.fanout", "", body(number), properties)
    wait_until(lambda: "dead letters wait for room" in broker.log or "store_failed" in alarms(broker))
    assert (alarms(broker), disk.free > RESERVE) == (["disk"], True)
    broker.restart(kill=True)
    assert sorted(drain_slowly(broker, "dead", 800)) == sorted([*range(40)] * 20)
    assert "store_failed" not in alarms(broker)


def test_dead_letters_that_wait_hold_up_no_expiry_that_would_make_room_for_them(on_small_disk):
    broker, _ = on_small_disk()
    channel = confirming(broker)
    # Its dead letters go nowhere.
    channel.queue_declare("large", durable=True, arguments={"x-dead-letter-exchange": "amq.direct"})
    for number in range(40):
        channel.basic_publish("", "large", body(number, MIB), PERSISTENT)
    fan_out_to_dead(channel, 200, **{"x-message-ttl": 1})
    channel.basic_publish("amq.fanout", "", b"", pika.BasicProperties(delivery_mode=2, headers={"a": "x" * 100_000}))
    wait_until(lambda: "dead letters wait for room" in broker.log)
    broker.ctl("policy", "set", "expire", "large", "message-ttl=1")
    wait_until(lambda: ready(broker, "dead") == 200 and not alarms(broker), "the dead letters")


def drain_slowly(broker, queue, count):
    """Acknowledges each message before it waits for the next."""
    channel, numbers = connect(broker).channel(), []
    for method, _, data in channel.consume(queue, inactivity_timeout=30):
        assert method, f"only {len(numbers)} came"
        channel.basic_ack(method.delivery_tag)
        numbers.append(int(data[:9]))
        if len(numbers) == count:
            break
    return numbers


def test_rejections_on_a_full_disk_wait_and_keep_their_queue(on_small_disk):
    broker, disk = on_small_disk()
    channel = confirming(broker)
    fan_out_to_dead(channel, 2)
    for number in range(5):
        channel.basic_publish("amq.fanout", "", body(number), PERSISTENT)
    disk.fill()
    wait_until(lambda: alarms(broker) == ["disk"], "the alarm")
    for queue in ["q0", "q1"] * 5:
        channel.basic_reject(channel.basic_get(queue)[0].delivery_tag, requeue=False)
    assert channel.queue_purge("q1").method.message_count == 5
    channel.queue_delete("q1")
    with channel_error(406, "5 dead letters that wait for room"):
        channel.queue_delete("q0")
    (disk.path / "filler").unlink()
    assert drain_slowly(broker, "dead", 5) == list(range(5))


def test_declares_stop_short_of_the_reserve_and_deletes_give_the_room_back(on_small_disk):
    broker, disk = on_small_disk()
    channel, names = connect(broker).channel(), []
    with channel_error(406, "low on disk"):
        while True:
            channel.queue_declare(f"q{len(names)}", durable=True, arguments={"padding": "x" * 100_000})
            names.append(f"q{len(names)}")
    assert (len(names) > 50, disk.free > RESERVE, "store_failed" in alarms(broker)) == (True, True, False)
    channel = connect(broker.restart()).channel()
    channel.queue_declare("transient", arguments={"padding": "x" * 100_000})
    for name in names:
        channel.queue_delete(name)
    wait_until(lambda: SIZE - disk.free < 4 * MIB and not alarms(broker), "the space to come back")


def test_a_transaction_that_does_not_fit_is_refused_whole(on_small_disk):
    broker, disk = on_small_disk()
    channel = connect(broker).channel()
    channel.queue_declare("q", durable=True)
    channel.tx_select()
    for number in range(70):
        channel.basic_publish("", "q", body(number, MIB), PERSISTENT)
    with channel_error(406, "no room for the transaction"):
        channel.tx_commit()
    assert (alarms(broker), ready(broker, "q"), disk.free > ALARM) == ([], 0, True)


def test_large_messages_that_arrive_together_stop_short_of_the_reserve(on_small_disk):
    broker, disk = on_small_disk()
    create_queue(broker, "q")
    data = body(0, 100_000)
    frame = codec.frame(codec.BODY, 1, data)
    with ExitStack() as stack:
        clients = [stack.enter_context(RawConnection(broker).open()) for _ in range(40)]
        for client in clients:
            client.call(1, "confirm.select")
            client.send(1, "basic.publish", key="q")
            client.socket.sendall(codec.header_frame(1, len(data) * 20, {"delivery_mode": 2}) + frame * 19)
        for client in clients:
            client.socket.sendall(frame)
        replies = {client.read().name for client in clients}
        assert {"basic.ack", "connection.blocked"} <= replies <= {"basic.ack", "connection.blocked", "channel.close"}
        assert ("store_failed" in alarms(broker), disk.free > RESERVE) == (False, True)


def test_delayed_messages_wait_for_room(on_small_disk):
    broker, disk = on_small_disk()
    channel = confirming(broker)
    channel.exchange_declare("later", "x-delayed-message", durable=True, arguments={"x-delayed-type": "fanout"})
    channel.queue_declare("q", durable=True)
    channel.queue_bind("q", "later")
    properties = pika.BasicProperties(delivery_mode=2, headers={"x-delay": 2000})
    for number in range(36):
        channel.basic_publish("later", "", body(number, MIB), properties)
    wait_until(lambda: ready(broker, "q") >= 10, "the first to be released")
    assert drain_slowly(broker, "q", 36) == list(range(36))
    assert ("store_failed" in alarms(broker), disk.free > RESERVE) == (False, True)


def test_a_spill_stops_short_of_the_reserve(on_small_disk):
    broker, disk = on_small_disk('memory = "16MiB"')
    create_queue(broker, "q", "")
    with broker.text() as text:
        while text.publish("q", body(0, 100_000)) == "MESSAGE_CREATED 1" or "disk" not in alarms(broker):
            pass
    assert disk.free > RESERVE
    disk.fill()
    spilled = ready(broker, "q")
    assert (spilled > 300, len(drain_slowly(broker, "q", spilled))) == (True, spilled)
    wait_until(lambda: not alarms(broker), "the space to come back")


def test_a_burst_of_tiny_messages_to_many_queues_stops_short_of_the_reserve(make_broker):
    names = [f"q{number}" for number in range(10_000)]
    binding = {"source": "amq.fanout", "vhost": "/", "destination_type": "queue", "routing_key": ""}
    queues = [{"name": name, "vhost": "/", "durable": True} for name in names]
    definitions = {"queues": queues, "bindings": [binding | {"destination": name} for name in names]}
    broker = make_broker(start=False, config=f'[limits]\nmin_free_disk = "{ALARM}B"', definitions=definitions)
    with SmallDisk(broker, 40 * MIB) as disk, RawConnection(broker.start()).open() as client:
        frames = codec.method_frame(1, "basic.publish", exchange="amq.fanout")
        client.socket.sendall((frames + codec.header_frame(1, 0, {"delivery_mode": 2})) * 1500)
        # An alarm ends as soon as a checkpoint has packed the ids, so on a quick machine none lasts.
        blocked = "low on disk: producers are blocked"
        wait_until(lambda: blocked in broker.log or ready(broker, "q0") == 1500, "the burst", 60)
        assert "the disk is nearly full" in broker.log
        client.drop()
        assert (broker.stop(), disk.free > RESERVE) == (0, True)


def test_a_broker_that_never_had_a_reserve_starts_and_delivers_on_a_disk_that_another_has_filled(on_small_disk):
    broker, disk = on_small_disk()
    create_queue(broker, "q")
    fill(broker, "q", range(100))
    broker.stop()
    disk.fill_as_before_reserves(torn_tail=False)
    assert drain(broker.start(), "q", 10) == list(range(10))
    wait_until(lambda: ready(broker, "q") == 90, "the others to come back")
    assert broker.ctl_json("queue", "purge", "q", "--yes") == {"messages": 90}


@pytest.mark.parametrize("filled", ["while running", "while stopped", "by the journal"])
def test_a_broker_on_a_full_disk_starts_delivers_and_purges(on_small_disk, filled):
    broker, disk = on_small_disk()
    create_queue(broker, "q")
    fill(broker, "q", range(4000), size=10_000)
    with confirming(broker) as channel:
        fan_out_to_dead(channel, 1)
        channel.basic_publish("amq.fanout", "", body(5, MIB), PERSISTENT)
    if filled == "while running":
        disk.fill()
        wait_until(lambda: alarms(broker) == ["disk"], "the alarm")
        broker.ctl("policy", "set", "expire", "q0", "message-ttl=1")
        assert drain(broker, "q", 200) == list(range(200))
        disk.fill()
        broker.restart()
    else:
        broker.ctl("policy", "set", "expire", "q0", "message-ttl=300")
        broker.kill()
        disk.fill() if filled == "while stopped" else disk.fill_as_before_reserves(torn_tail=True)
        assert drain(broker.start(), "q", 200) == list(range(200))
    wait_until(lambda: broker.ctl_json("queue", "peek", "dead") or "wait for room" in broker.log, "the time to live")
    assert (alarms(broker), drain(broker, "q", 200)) == (["disk"], list(range(200, 400)))
    wait_until(lambda: ready(broker, "q") == 3600, "the others to come back")
    assert broker.ctl_json("queue", "purge", "q", "--yes") == {"messages": 3600}
    wait_until(lambda: not alarms(broker), "the alarm to clear")
    assert drain_slowly(broker, "dead", 1) == [5]
    fill(broker, "q", [7])
    assert drain(broker.restart(kill=True), "q") == [7]
