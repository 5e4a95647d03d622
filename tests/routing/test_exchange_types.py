"""Selectors on bindings, and the exchange types beyond AMQP's four, through pika."""

import time
from collections import Counter
from contextlib import nullcontext

import pika
import pytest
from pika.exceptions import UnroutableError
from routing.routes import bound, exchange, remembered, send
from support.pika_helpers import channel_error, connect, declare, drain, get, publish, ready
from support.system import wait_until

HOUR = 3_600_000


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("direct", "a.b"),
        ("fanout", ""),
        ("topic", "a.*"),
        ("headers", ""),
        ("x-glob", "a*"),
        ("x-random", ""),
        ("x-consistent-hash", "1"),
    ],
)
def test_a_selector_narrows_a_binding_of_any_type(broker, channel, open_channel, kind, key):
    exchange(channel, kind)
    bound(channel, "q", key, {"x-selector": "symbol = 'X17' AND price > 10 AND JMSType <> 'test'"})
    channel = open_channel(broker.restart(kill=True))
    send(channel, "a.b", "first", type="live", headers={"symbol": "X17", "price": 11})
    send(channel, "a.b", "cheap", type="live", headers={"symbol": "X17", "price": 10})
    send(channel, "a.b", "unknown type", headers={"symbol": "X17", "price": 11})
    send(channel, "a.b", "last", type="live", headers={"price": 2**40, "symbol": "X17"})
    assert drain(channel, "q") == ["first", "last"]


def test_bad_declarations_say_what_is_wrong(channel):
    def refused(words, act):
        with channel_error(406, words):
            act(channel.connection.channel())

    for kind, arguments, words in [
        ("x-delayed-message", {}, "x-delayed-type"),
        ("x-delayed-message", {"x-delayed-type": "x-delayed-message"}, "x-delayed-type"),
        ("x-last-value", {"x-last-value-type": "x-random"}, "x-last-value-type"),
        ("x-last-value", {"x-max-keys": 0}, "x-max-keys"),
        ("x-consistent-hash", {"hash-property": "type"}, "hash-property"),
        ("x-consistent-hash", {"hash-property": "message_id", "hash-header": "h"}, "together"),
        ("direct", {"x-trailing-wildcard": True}, "topic"),
        ("direct", {"x-deduplication-window": "1h"}, "integer"),
        ("x-absent", {}, "unknown exchange type"),
    ]:
        refused(words, lambda fresh, kind=kind, arguments=arguments: exchange(fresh, kind, arguments))
    exchange(channel, "x-consistent-hash")
    refused("inequivalent arg 'hash-header'", lambda fresh: exchange(fresh, "x-consistent-hash", {"hash-header": "h"}))
    refused("weight", lambda fresh: bound(fresh, "q", "many"))
    refused("position 9", lambda fresh: bound(fresh, "q", "1", {"x-selector": "price > > 1"}))


def test_a_trailing_wildcard_is_only_for_exchanges_that_ask(channel):
    exchange(channel, "topic", {"x-trailing-wildcard": True})
    bound(channel, "asked", "md.>")
    bound(channel, "plain", "md.>", source="amq.topic")
    for key in ("md", "md.a", "md.a.b", "md.>"):
        send(channel, key, key)
        publish(channel, key, key, exchange="amq.topic")
    assert (drain(channel, "asked"), drain(channel, "plain")) == (["md.a", "md.a.b", "md.>"], ["md.>"])


@pytest.mark.parametrize("arguments", [{}, {"hash-header": "h"}, {"hash-property": "correlation_id"}])
def test_hashed_keys_stay_put_through_a_restart_and_a_new_queue(broker, channel, open_channel, arguments):
    def places(queues):
        for key in map(str, range(100)):
            by = {"headers": {"h": key}} if "hash-header" in arguments else {"correlation_id": key}
            send(channel, "same" if arguments else key, key, delivery_mode=1, **by)
        return {key: queue for queue in queues for key in drain(channel, queue)}

    exchange(channel, "x-consistent-hash", arguments)
    before = places([bound(channel, "light", "1"), bound(channel, "heavy", "4")])
    assert len(before) == 100 and 5 < Counter(before.values())["light"] < 40
    channel = open_channel(broker.restart())
    after = places(["light", "heavy", bound(channel, "new", "2")])
    assert {after[key] for key in before if after[key] != before[key]} == {"new"}


def test_random_gives_each_message_to_one_queue(channel):
    exchange(channel, "x-random")
    queues = [bound(channel, name) for name in "abc"]
    for _ in range(150):
        send(channel, "k", "", delivery_mode=1, headers={"CC": ["other"]})
    counts = [ready(channel, queue) for queue in queues]
    assert sum(counts) == 150 and min(counts) > 15


def test_a_delayed_message_comes_no_sooner_than_its_time(broker, channel):
    exchange(channel, "x-delayed-message", {"x-delayed-type": "topic"})
    bound(channel, "q", "job.*")
    sent = time.time()
    send(channel, "job.a", "now")
    send(channel, "job.a", "never", headers={"x-delay": HOUR})
    send(channel, "job.a", "soon", headers={"x-delay": 200, "own": 1})
    send(channel, "job.a", "later", headers={"x-delay": "400"})
    send(channel, "other", "unwanted", headers={"x-delay": 1})
    now, soon, later = (get(channel, "q", True) for _ in range(3))
    assert time.time() - sent >= 0.39
    assert (now.body, soon.body, later.body) == (b"now", b"soon", b"later")
    assert (soon.method.exchange, soon.properties.headers) == ("x", {"own": 1, "x-delay": -200})
    assert (remembered(broker)["delayed"], remembered(broker)["delayed_unroutable"]) == (1, 1)


def test_delayed_messages_survive_a_crash(broker, channel, open_channel, make_agent):
    exchange(channel, "x-delayed-message", {"x-delayed-type": "fanout"})
    bound(channel, "q")
    send(channel, "", "never", delivery_mode=1, headers={"x-delay": HOUR})
    send(channel, "", "soon", headers={"x-delay": 700})
    channel = open_channel(broker.restart(kill=True))
    assert get(channel, "q", True).body == b"soon"
    assert drain(channel, "q") == []
    assert "Delayed" in broker.ctl("exchange", "show", "x").stdout
    assert (
        'pillarbox_exchange_delayed_messages{vhost="/",exchange="x"} 1\n' in make_agent(broker).fetch("/metrics").text
    )


def test_dead_letters_can_be_delayed_and_are_not_duplicates(channel):
    exchange(channel, "x-delayed-message", {"x-delayed-type": "fanout", "x-deduplication-window": HOUR})
    retries = declare(channel, dead_letter_exchange="x", deduplication_window=HOUR)
    channel.queue_bind(retries, "x")
    publish(channel, retries, "job", message_id="1", headers={"x-delay": 50})
    for _ in range(2):
        channel.basic_reject(get(channel, retries).method.delivery_tag, requeue=False)
    assert get(channel, retries).properties.headers["x-death"][0]["count"] == 2


def test_a_new_binding_gets_the_last_values(broker, channel, open_channel):
    exchange(channel, "x-last-value")
    for key, price in [("fx.eur", 1), ("fx.gbp", 2), ("fx.eur", 3), ("bond.de", 4), ("fx.jpy", 0)]:
        send(channel, key, f"{key} {price}", headers={"price": price})
    channel = open_channel(broker.restart(kill=True))
    assert remembered(broker)["last_values"] == 4
    bound(channel, "q", "fx.*", {"x-selector": "price > 0"})
    bound(channel, "q", "fx.*", {"x-selector": "price > 0"})
    send(channel, "fx.gbp", "live", headers={"price": 5})
    assert drain(channel, "q") == ["fx.gbp 2", "fx.eur 3", "live"]


def test_text_clients_reach_last_values_through_a_binding(broker, channel):
    exchange(channel, "x-lvc")
    channel.exchange_bind("x", "pillarbox.text", "*")
    with broker.text() as text:
        assert [text.publish("door", state) for state in (b"open", b"shut")] == ["MESSAGE_CREATED 0"] * 2
    assert drain(channel, bound(channel, "q", "door")) == ["shut"]


@pytest.mark.parametrize("noun", ["exchange", "queue"])
def test_duplicates_are_suppressed_across_a_crash(broker, channel, open_channel, noun):
    window = {noun: {"x-deduplication-window": HOUR}}
    exchange(channel, "direct", window.get("exchange"))
    channel.queue_declare("x", durable=True, arguments=window.get("queue"))
    with pytest.raises(UnroutableError):
        channel.basic_publish("x", "k", b"early", pika.BasicProperties(message_id="1"), mandatory=True)
    channel.queue_bind("x", "x", "k")
    for body, message_id in [("one", "1"), ("again", "1"), ("no id", None), ("no id", None)]:
        send(channel, "k", body, message_id=message_id)
    transactional = open_channel(broker.restart(kill=True)).connection.channel()
    transactional.tx_select()
    send(transactional, "k", "rolled back", message_id="2")
    transactional.tx_rollback()
    send(transactional, "k", "again", message_id="1")
    send(transactional, "k", "two", message_id="2")
    transactional.tx_commit()
    assert drain(transactional, "x") == ["one", "no id", "no id", "two"]
    assert (remembered(broker, noun)["message_ids"], remembered(broker, noun)["duplicates"]) == (2, 1)


def test_an_idle_window_empties(broker, channel):
    queue = declare(channel, "q", deduplication_window=1)
    publish(channel, queue, "first", message_id="1")
    wait_until(lambda: remembered(broker, "queue", queue)["message_ids"] == 0, "the id to be forgotten")
    publish(channel, queue, "second", message_id="1")
    assert drain(channel, queue) == ["first", "second"]


@pytest.mark.parametrize("transacted", [True, False])
def test_a_refusal_by_a_full_queue_frees_only_the_id_that_was_refused(broker, transacted):
    connection = connect(broker)
    reader = connection.channel()
    queue = declare(reader, deduplication_window=HOUR, max_length=2, overflow="reject-publish")

    def send_three():
        channel = connection.channel()
        if transacted:
            channel.tx_select()
        for name in "abc":
            # Unlike the blocking call, this lets all three leave in one write.
            channel._impl.basic_publish("", queue, name.encode(), pika.BasicProperties(message_id=name))
        return channel.tx_commit() if transacted else ready(channel, queue)

    with channel_error(406, "partial tx") if transacted else nullcontext():
        send_three()
    assert drain(reader, queue) == ["a", "b"]
    send_three()
    assert drain(reader, queue) == ["c"]


def test_a_retry_after_a_refusal_goes_only_to_the_queue_that_refused(broker):
    channel = connect(broker).channel()
    channel.confirm_delivery()
    channel.exchange_declare("x", "fanout", durable=True, arguments={"x-deduplication-window": HOUR})
    for queue, limit in (("small", 1), ("large", 9)):
        channel.queue_declare(queue, durable=True, arguments={"x-max-length": limit, "x-overflow": "reject-publish"})
        channel.queue_bind(queue, "x")
    publish(channel, "", "a", exchange="x", message_id="a", delivery_mode=2)
    for _ in range(2):
        with pytest.raises(pika.exceptions.NackError):
            publish(channel, "", "b", exchange="x", message_id="b", delivery_mode=2)
    channel = connect(broker.restart()).channel()
    channel.confirm_delivery()
    assert drain(channel, "small") == ["a"]
    publish(channel, "", "b", "b", exchange="x", message_id="b", delivery_mode=2)
    assert (drain(channel, "small"), drain(channel, "large")) == (["b"], ["a", "b"])
