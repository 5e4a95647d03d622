"""Consuming, acknowledging, prefetch, fair sharing and transactions."""

import pytest
from support.pika_helpers import Consumer, channel_error, connection_error, declare, drain, get, publish, ready, sync
from support.system import wait_until


def take(channel, queue, count):
    return [get(channel, queue).method.delivery_tag for _ in range(count)]


@pytest.mark.parametrize("tags", [[2], [1, 1], [0]], ids=["unknown", "twice", "zero"])
def test_bad_acknowledgement(channel, queue, tags):
    publish(channel, queue, "m")
    get(channel, queue)
    with channel_error(406, "delivery tag"):
        for tag in tags:
            channel.basic_ack(tag)
        sync(channel)


@pytest.mark.parametrize(("tag", "left"), [(0, []), (2, ["c"])])
def test_acknowledging_many(connection, channel, queue, tag, left):
    publish(channel, queue, *"abc")
    with connection.channel() as consumer:
        take(consumer, queue, 3)
        consumer.basic_ack(tag, multiple=True)
    assert drain(channel, queue) == left


GIVE_BACK = {
    "nack": lambda channel: channel.basic_nack(3, multiple=True),
    "reject": lambda channel: [channel.basic_reject(tag) for tag in (3, 1)],
    "recover": lambda channel: channel.basic_recover(requeue=True),
    "channel": lambda channel: channel.close(),
    "connection": lambda channel: channel.connection.close(),
}


@pytest.mark.parametrize("way", GIVE_BACK)
def test_requeued_messages_keep_their_place(connect, channel, queue, way):
    publish(channel, queue, *"abcd")
    consumer = connect().channel()
    take(consumer, queue, 3)
    consumer.basic_ack(2)
    GIVE_BACK[way](consumer)
    wait_until(lambda: ready(channel, queue) == 3)
    messages = [get(channel, queue) for _ in range(3)]
    assert [(m.body, m.method.redelivered) for m in messages] == [(b"a", True), (b"c", True), (b"d", False)]


@pytest.mark.parametrize(("number", "close"), [(1, "channel.close"), (0, "connection.close")])
def test_a_waiting_consumer_gets_requeued_messages_in_order(raw, channel, queue, number, close):
    publish(channel, queue, "a")
    raw.open().call(1, "basic.get", queue=queue)
    for _ in range(2):
        raw.call(1, "basic.consume", queue=queue)
    publish(channel, queue, *"bcde")
    for _ in range(4):
        raw.expect("basic.deliver")
    waiting = Consumer(channel, queue)
    raw.call(number, close, code=200)
    assert waiting.wait(5) == [*"abcde"]


def test_prefetch_applies_to_each_later_consumer(channel):
    queues = [declare(channel) for _ in range(4)]
    for queue in queues:
        publish(channel, queue, *"abc")
    earlier = Consumer(channel, queues[0])
    channel.basic_qos(prefetch_count=1)
    first, second = Consumer(channel, queues[1]), Consumer(channel, queues[2])
    no_ack = Consumer(channel, queues[3], auto_ack=True)
    assert [earlier.wait(3), first.wait(1), second.wait(1), no_ack.wait(3)] == [[*"abc"], ["a"], ["a"], [*"abc"]]
    assert get(channel, queues[2]).body == b"b"
    channel.basic_ack(first.messages[0].method.delivery_tag)
    assert (first.wait(2), second.poll()) == (["a", "b"], ["a"])


def test_global_prefetch_is_shared_and_can_change(channel):
    queues = [declare(channel), declare(channel)]
    for queue in queues:
        publish(channel, queue, *"abcd")
    channel.basic_qos(prefetch_count=2, global_qos=True)
    consumers = [Consumer(channel, queue) for queue in queues]
    for limit, expected in [(2, 2), (5, 5), (0, 8)]:
        channel.basic_qos(prefetch_count=limit, global_qos=True)
        wait_until(lambda expected=expected: sum(len(consumer.poll()) for consumer in consumers) >= expected)
        assert sum(ready(channel, queue) for queue in queues) == 8 - expected


def test_cancel_leaves_deliveries_with_the_channel(channel, queue):
    publish(channel, queue, "a", "b")
    consumer = Consumer(channel, queue)
    consumer.wait(2)
    channel.basic_cancel(consumer.tag)
    assert ready(channel, queue) == 0
    channel.basic_ack(1)
    channel.basic_reject(2)
    assert get(channel, queue).body == b"b"


def test_counts_purge_and_limits_see_only_ready_messages(channel):
    queue = declare(channel, max_length=2)
    publish(channel, queue, "held")
    [tag] = take(channel, queue, 1)
    publish(channel, queue, "a", "b")
    assert ready(channel, queue) == 2
    assert channel.queue_purge(queue).method.message_count == 2
    channel.basic_reject(tag)
    assert get(channel, queue).body == b"held"


@pytest.mark.parametrize("prefetch", [0, 1, 100])
def test_a_burst_is_shared_among_idle_consumers(connect, raw, queue, prefetch):
    consumers = []
    for _ in range(5):
        channel = connect().channel()
        channel.basic_qos(prefetch_count=prefetch)
        consumers.append(Consumer(channel, queue))
    # A transaction makes the ten reach the queue together.
    raw.open().call(1, "tx.select")
    for job in range(10):
        raw.publish(1, b"%d" % job, key=queue)
    raw.call(1, "tx.commit")
    each = 1 if prefetch == 1 else 2
    wait_until(lambda: sum(len(consumer.poll()) for consumer in consumers) == 5 * each)
    assert [len(consumer.messages) for consumer in consumers] == [each] * 5


def test_idle_consumers_take_turns(connect, channel, queue):
    consumers = [Consumer(connect().channel(), queue, auto_ack=True) for _ in range(3)]
    for job in range(9):
        publish(channel, queue, str(job))
        wait_until(lambda job=job: sum(len(consumer.poll()) for consumer in consumers) > job)
    assert sorted(consumer.poll() for consumer in consumers) == [[*"036"], [*"147"], [*"258"]]


def test_exclusive_consumers(connection, channel, queue):
    first = Consumer(channel, queue)
    with channel_error(403):
        Consumer(connection.channel(), queue, exclusive=True)
    channel.basic_cancel(first.tag)
    Consumer(channel, queue, exclusive=True)
    with channel_error(403):
        Consumer(connection.channel(), queue)


def test_a_consumer_tag_cannot_be_used_twice(raw, queue):
    raw.open().call(1, "basic.consume", queue=queue, consumer="c")
    raw.send(1, "basic.consume", queue=queue, consumer="c")
    assert raw.expect("connection.close")["code"] == 530


def test_recover_without_requeue_is_not_implemented(channel):
    with connection_error(540):
        channel.basic_recover(requeue=False)


def test_transactions_hold_publishes(connection, channel, queue):
    transaction = connection.channel()
    transaction.tx_select()
    publish(transaction, queue, "rolled back")
    transaction.tx_rollback()
    publish(transaction, queue, "a", "b")
    assert ready(transaction, queue) == 0
    transaction.tx_commit()
    publish(transaction, queue, "abandoned")
    transaction.close()
    assert drain(channel, queue) == ["a", "b"]


def test_transactions_hold_acknowledgements(connection, channel, queue):
    publish(channel, queue, *"abc")
    with connection.channel() as transaction:
        transaction.tx_select()
        take(transaction, queue, 3)
        transaction.basic_ack(1)
        transaction.tx_rollback()
        transaction.basic_ack(2)
        transaction.tx_commit()
        transaction.basic_ack(3)
    assert drain(channel, queue) == ["a", "c"]


@pytest.mark.parametrize(
    "methods",
    [["tx.select", "confirm.select"], ["confirm.select", "tx.select"], ["tx.commit"], ["tx.rollback"]],
    ids=str,
)
def test_modes_that_do_not_mix(raw, methods):
    raw.open()
    for method in methods[:-1]:
        raw.call(1, method)
    raw.send(1, methods[-1])
    assert raw.expect("channel.close")["code"] == 406
