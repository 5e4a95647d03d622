"""RabbitMQ's extensions: time and length limits, dead letters, priorities and direct replies."""

import time
from datetime import datetime

import pytest
from pika.exceptions import NackError
from support.pika_helpers import Consumer, channel_error, declare, drain, exists, get, publish, ready
from support.system import wait_until


@pytest.fixture
def dead(channel):
    return declare(channel)


def leading_to(queue):
    return {"dead_letter_exchange": "", "dead_letter_routing_key": queue}


def reject(channel, queue, requeue=False):
    channel.basic_reject(get(channel, queue).method.delivery_tag, requeue=requeue)


def deaths(message):
    return [(death["queue"], death["reason"], death["count"]) for death in message.properties.headers["x-death"]]


@pytest.mark.parametrize(("queue_ttl", "expiration"), [(50, None), (50, "600000"), (600_000, "50")])
def test_the_shorter_ttl_applies(channel, dead, queue_ttl, expiration):
    queue = declare(channel, message_ttl=queue_ttl, **leading_to(dead))
    publish(channel, queue, "m", expiration=expiration)
    message = get(channel, dead)
    assert deaths(message) == [(queue, "expired", 1)]
    assert message.properties.expiration is None
    assert message.properties.headers["x-death"][0].get("original-expiration") == expiration
    assert ready(channel, queue) == 0


@pytest.mark.pillarbox_only
def test_a_message_expires_on_time_behind_others(channel, dead):
    queue = declare(channel, **leading_to(dead))
    publish(channel, queue, "first")
    publish(channel, queue, "brief", expiration="50")
    publish(channel, queue, "last", expiration="600000")
    assert get(channel, dead).body == b"brief"
    assert drain(channel, queue) == ["first", "last"]


def test_expiration_zero_needs_a_consumer_that_is_ready(channel, dead):
    queue = declare(channel, **leading_to(dead))
    publish(channel, queue, "no consumer", expiration="0")
    assert get(channel, dead, auto_ack=True).body == b"no consumer"
    channel.basic_qos(prefetch_count=1)
    consumer = Consumer(channel, queue)
    publish(channel, queue, "ready", "no room", expiration="0")
    assert (consumer.wait(1), get(channel, dead).body) == (["ready"], b"no room")


def test_an_unused_queue_expires(connection, channel):
    unused, used = declare(channel, expires=200), declare(channel, expires=3000)
    Consumer(channel, used)
    time.sleep(3.1)
    # Looking at a queue counts as using it, so look seldom.
    wait_until(lambda: time.sleep(0.5) or not exists(connection, unused))
    assert exists(connection, used)


@pytest.mark.parametrize("limit", [{"max_length": 2}, {"max_length_bytes": 5}], ids=str)
@pytest.mark.parametrize(
    ("overflow", "kept", "dead_letters"),
    [
        ("drop-head", ["bb", "cc"], ["aa"]),
        ("reject-publish", ["aa", "bb"], []),
        ("reject-publish-dlx", ["aa", "bb"], ["cc"]),
    ],
)
def test_overflow(channel, dead, limit, overflow, kept, dead_letters):
    queue = declare(channel, overflow=overflow, **limit, **leading_to(dead))
    publish(channel, queue, "aa", "bb")
    if overflow == "drop-head":
        publish(channel, queue, "cc")
    else:
        with pytest.raises(NackError):
            publish(channel, queue, "cc")
    for body in dead_letters:
        message = get(channel, dead, auto_ack=True)
        assert (message.body.decode(), deaths(message)) == (body, [(queue, "maxlen", 1)])
    assert (drain(channel, queue), drain(channel, dead)) == (kept, [])


def test_a_dead_letter_tells_its_story(channel, dead, name):
    channel.exchange_declare(name, "direct")
    channel.queue_bind(dead, name, name)
    queue = declare(channel, dead_letter_exchange=name)
    channel.queue_bind(queue, "amq.direct", name)
    publish(channel, name, "m", exchange="amq.direct", headers={"own": 1}, message_id="id")
    reject(channel, queue)
    method, properties, _ = get(channel, dead)
    assert (method.exchange, method.routing_key, method.redelivered, properties.message_id) == (name, name, False, "id")
    assert isinstance(properties.headers["x-death"][0].pop("time"), datetime)
    death = {"queue": queue, "reason": "rejected", "exchange": "amq.direct"}
    assert properties.headers == {
        "own": 1,
        "x-death": [death | {"count": 1, "routing-keys": [name]}],
        **{f"x-{which}-death-{key}": value for which in ("first", "last") for key, value in death.items()},
    }


def test_a_dead_letter_keeps_its_cc_header_but_not_the_route(channel, dead):
    copy, second = declare(channel), declare(channel, **leading_to(dead))
    first = declare(channel, **leading_to(second))
    publish(channel, first, "m", headers={"CC": [copy]})
    reject(channel, first)
    reject(channel, second)
    headers = get(channel, dead).properties.headers
    assert (headers["CC"], ready(channel, copy)) == ([copy], 1)
    assert [death["routing-keys"] for death in headers["x-death"]] == [[second], [first, copy]]


def test_a_retry_loop_counts_deaths_newest_first(channel, name):
    work, wait = name + "-work", name + "-wait"
    declare(channel, work, **leading_to(wait))
    declare(channel, wait, message_ttl=10, **leading_to(work))
    publish(channel, work, "m")
    for _ in range(3):
        reject(channel, work)
    message = get(channel, work)
    assert deaths(message) == [(wait, "expired", 3), (work, "rejected", 3)]
    assert [message.properties.headers[f"x-{which}-death-queue"] for which in ("first", "last")] == [work, wait]


def test_a_cycle_with_no_rejection_is_dropped(channel, dead, name):
    channel.exchange_declare(name, "fanout")
    looping = declare(channel, message_ttl=10, dead_letter_exchange=name)
    for queue in (looping, dead):
        channel.queue_bind(queue, name)
    publish(channel, looping, "m")
    assert deaths(get(channel, dead, auto_ack=True)) == [(looping, "expired", 1)]
    time.sleep(0.3)
    assert (ready(channel, looping), ready(channel, dead)) == (0, 0)


def test_delivery_limit(channel, dead, name):
    arguments = {"x-queue-type": "quorum", "x-delivery-limit": 2}
    arguments |= {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": dead}
    channel.queue_declare(name, durable=True, arguments=arguments)
    publish(channel, name, "poison")
    for count in range(3):
        message = get(channel, name)
        assert (message.properties.headers or {}).get("x-delivery-count", 0) == count
        channel.basic_reject(message.method.delivery_tag, requeue=True)
    assert deaths(get(channel, dead)) == [(name, "delivery_limit", 1)]


def test_priority_queue(channel):
    queue = declare(channel, max_priority=5)
    for body, priority in [("none", None), ("3a", 3), ("5", 5), ("0", 0), ("above", 200), ("3b", 3)]:
        publish(channel, queue, body, priority=priority)
    reject(channel, queue, requeue=True)
    wait_until(lambda: ready(channel, queue) == 6)
    assert drain(channel, queue) == ["5", "above", "3a", "3b", "none", "0"]


def test_consumer_priority(connect, channel, queue):
    low = Consumer(connect().channel(), queue, arguments={"x-priority": -1})
    limited = connect().channel()
    limited.basic_qos(prefetch_count=2)
    high = Consumer(limited, queue, arguments={"x-priority": 10})
    publish(channel, queue, *"abcd")
    assert (high.wait(2), low.wait(2)) == (["a", "b"], ["c", "d"])


def test_single_active_consumer(connect, channel):
    queue = declare(channel, single_active_consumer=True)
    first, second, third = (Consumer(connect().channel(), queue) for _ in range(3))
    publish(channel, queue, "a", "b")
    assert (first.wait(2), second.poll()) == (["a", "b"], [])
    first.channel.basic_ack(1)
    first.channel.connection.close()
    assert second.wait(1) == ["b"]
    publish(channel, queue, "c")
    assert (second.wait(2), third.poll()) == (["b", "c"], [])


def test_direct_reply_to(connect, channel, queue):
    client = connect().channel()
    replies = Consumer(client, "amq.rabbitmq.reply-to", auto_ack=True)
    publish(client, queue, "question", reply_to="amq.rabbitmq.reply-to")
    address = get(channel, queue).properties.reply_to
    assert address.startswith("amq.rabbitmq.reply-to.")
    assert channel.queue_declare(address, passive=True).method.consumer_count == 1
    publish(channel, address, "answer")
    assert replies.wait(1) == ["answer"]


def test_direct_reply_to_needs_a_consumer_with_no_acks(connection, channel, queue):
    with channel_error(406):
        Consumer(connection.channel(), "amq.rabbitmq.reply-to")
    with channel_error(406):
        publish(channel, queue, "question", reply_to="amq.rabbitmq.reply-to")


@pytest.mark.pillarbox_only  # RabbitMQ looks only once a minute.
def test_acknowledgement_timeout(raw, channel):
    queue = declare(channel, consumer_timeout=200)
    publish(channel, queue, "stuck")
    raw.open().call(1, "basic.consume", queue=queue)
    raw.expect("basic.deliver")
    assert raw.expect("channel.close")["code"] == 406
    assert get(channel, queue).method.redelivered
