"""What docs/protocols/queues.md describes, through pika and pillarctl."""

import pytest
from support.pika_helpers import channel_error, declare, drain, publish, ready
from support.system import wait_until

pytestmark = pytest.mark.pillarbox_only


def first(channel, queue, count, **arguments):
    """The properties and bodies of a new consumer's first deliveries."""
    arguments = {"x-" + name.replace("_", "-"): value for name, value in arguments.items()}
    deliveries = channel.consume(queue, auto_ack=True, arguments=arguments, inactivity_timeout=30)
    return [next(deliveries)[1:] for _ in range(count)]


def test_a_selective_consumer_leaves_the_rest(server, channel, queue):
    for price in range(6):
        publish(channel, queue, str(price), headers={"price": price})
    assert [body for _, body in first(channel, queue, 2, selector="price > 3")] == [b"4", b"5"]
    assert [consumer["selector"] for consumer in server.ctl_json("consumer", "list", "--queue", queue)] == ["price > 3"]
    assert ready(channel, queue) == 4


def test_a_bad_selector_is_refused_with_its_position(channel, queue):
    with channel_error(406, "position 9"):
        channel.basic_consume(queue, print, arguments={"x-selector": "price > > 3"})


def test_a_slow_reader_sees_current_prices_and_what_it_missed(server, channel):
    queue = declare(channel, conflate=True)
    channel.queue_bind(queue, "amq.topic", f"{queue}.*")
    for symbol, price in [("a", 1), ("b", 1), ("a", 2), ("a", 3)]:
        publish(channel, f"{queue}.{symbol}", f"{symbol}={price}", exchange="amq.topic")
    got = [(properties.headers, body) for properties, body in first(channel, queue, 2, report_missed=True)]
    assert got == [({"x-missed": 2}, b"a=3"), (None, b"b=1")]
    assert server.ctl_json("queue", "show", queue)["discarded"]["conflated"] == 2


def test_injected_faults_raise_an_alarm_while_they_are_on(broker, connect):
    def alarms():
        return [alarm["kind"] for alarm in broker.ctl_json("status")["alarms"]]

    channel = connect(broker).channel()
    channel.confirm_delivery()
    queue = declare(channel, "test.twice")
    broker.ctl("policy", "set", "chaos", r"^test\.", '{"fault-duplicates": 100}')
    publish(channel, queue, "once")
    assert (drain(channel, queue), alarms()) == (["once", "once"], ["faults"])
    broker.ctl("policy", "delete", "chaos", "--yes")
    wait_until(lambda: not alarms(), "the alarm to clear")
