"""Which queues get a message."""

import pika
import pytest
from pika.exceptions import UnroutableError
from support.definitions import USER
from support.pika_helpers import channel_error, declare, drain, get, publish


def test_direct_and_fanout(channel, name):
    red, blue = declare(channel), declare(channel)
    for kind in ("direct", "fanout"):
        channel.exchange_declare(name + kind, kind)
        channel.queue_bind(red, name + kind, "red")
        channel.queue_bind(blue, name + kind, "blue")
        publish(channel, "red", kind, exchange=name + kind)
    assert (drain(channel, red), drain(channel, blue)) == (["direct", "fanout"], ["fanout"])


KEYS = ["", "a", "b", "a.b", "a..b", "a.x.b", "a.x.y.b", "a."]
MATCHES = {
    "#": KEYS,
    "": [""],
    "*": ["a", "b"],
    "a.#": ["a", "a.b", "a..b", "a.x.b", "a.x.y.b", "a."],
    "a.*": ["a.b", "a."],
    "a.*.b": ["a..b", "a.x.b"],
    "a.#.b": ["a.b", "a..b", "a.x.b", "a.x.y.b"],
    "#.#.b": ["b", "a.b", "a..b", "a.x.b", "a.x.y.b"],
    "a*": [],
}


@pytest.mark.parametrize("pattern", MATCHES)
def test_topic(channel, queue, name, pattern):
    channel.exchange_declare(name, "topic")
    channel.queue_bind(queue, name, pattern)
    for key in KEYS:
        publish(channel, key, key, exchange=name)
    assert drain(channel, queue) == MATCHES[pattern]


@pytest.mark.pillarbox_only
def test_many_hashes_in_a_pattern(channel, queue, name):
    """Backtracking would never finish this."""
    channel.exchange_declare(name, "topic")
    channel.queue_bind(queue, name, "#.a." * 40 + "z")
    publish(channel, "a." * 120 + "y", "no", exchange=name)
    publish(channel, "a." * 120 + "z", "yes", exchange=name)
    assert drain(channel, queue) == ["yes"]


def test_routes_follow_changes_of_bindings(connect, channel, queue, name):
    other = connect().channel()
    channel.exchange_declare(name, "topic")
    publish(channel, "a.b", "before", exchange=name)
    other.queue_bind(queue, name, "a.*")
    publish(channel, "a.b", "during", exchange=name)
    other.queue_unbind(queue, name, "a.*")
    publish(channel, "a.b", "after", exchange=name)
    assert drain(channel, queue) == ["during"]


def test_many_paths_and_a_cycle_give_one_copy(channel, queue, name):
    exchanges = [f"{name}-{index}" for index in range(3)]
    for exchange in exchanges:
        channel.exchange_declare(exchange, "topic")
        channel.queue_bind(queue, exchange, "#")
        channel.queue_bind(queue, exchange, "*")
    for source, destination in zip(exchanges, exchanges[1:] + exchanges[:1], strict=True):
        channel.exchange_bind(destination, source, "#")
    publish(channel, "key", "once", exchange=exchanges[0])
    assert drain(channel, queue) == ["once"]


def test_exchange_to_exchange_keeps_the_first_exchanges_name(channel, queue, name):
    channel.exchange_declare(name, "fanout", internal=True)
    channel.exchange_bind(name, "amq.direct", name)
    channel.queue_bind(queue, name)
    publish(channel, name, "m", exchange="amq.direct")
    assert get(channel, queue, auto_ack=True).method.exchange == "amq.direct"
    channel.exchange_unbind(name, "amq.direct", name)
    publish(channel, name, "m", exchange="amq.direct")
    assert drain(channel, queue) == []


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (None, ["a b", "a b x-c"]),
        ("all", ["a b", "a b x-c"]),
        ("any", ["a", "a b", "a b x-c"]),
        ("all-with-x", ["a b x-c"]),
        ("any-with-x", ["a", "a b", "x-c", "a b x-c"]),
    ],
)
def test_headers(channel, queue, name, mode, expected):
    channel.exchange_declare(name, "headers")
    channel.queue_bind(queue, name, arguments={"a": 1, "b": 1, "x-c": 1} | ({"x-match": mode} if mode else {}))
    for present in ["", "a", "a b", "x-c", "a b x-c"]:
        publish(channel, "", present, exchange=name, headers=dict.fromkeys(present.split(), 1))
    publish(channel, "", "other values", exchange=name, headers={"a": 2, "b": "1", "x-c": 2})
    assert drain(channel, queue) == expected


def test_cc_and_bcc(channel):
    to, cc, bcc = queues = [declare(channel) for _ in range(3)]
    publish(channel, to, "m", headers={"CC": [cc, to], "BCC": [bcc]})
    for queue in queues:
        message = get(channel, queue, auto_ack=True)
        assert (message.method.routing_key, message.properties.headers) == (to, {"CC": [cc, to]})
        assert drain(channel, queue) == []


def test_an_alternate_exchange_counts_as_routed(channel, queue, name):
    channel.exchange_declare(name, arguments={"alternate-exchange": name + "-spare"})
    with pytest.raises(UnroutableError):
        channel.basic_publish(name, "key", b"returned", mandatory=True)
    channel.exchange_declare(name + "-spare", "fanout")
    channel.queue_bind(queue, name + "-spare")
    channel.basic_publish(name, "key", b"caught", mandatory=True)
    channel.queue_bind(declare(channel), name, "key")
    channel.basic_publish(name, "key", b"routed", mandatory=True)
    assert drain(channel, queue) == ["caught"]


def test_publish_to_a_missing_exchange(channel, name):
    with channel_error(404, name):
        publish(channel, "key", "m", exchange=name)


def test_user_id_is_checked(connect, channel, queue):
    publish(channel, queue, "own", user_id=USER)
    with channel_error(406, "user_id"):
        publish(channel, queue, "forged", user_id="someone")
    other = connect(user="impersonator").channel()
    other.basic_publish("", queue, b"allowed", pika.BasicProperties(user_id="someone"))
    assert drain(other, queue) == ["own", "allowed"]


@pytest.mark.parametrize("expiration", ["-1", "soon", "1.5", ""])
def test_bad_expiration(channel, queue, expiration):
    with channel_error(406, "expiration"):
        publish(channel, queue, "m", expiration=expiration)
