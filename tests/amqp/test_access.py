"""Users, permissions and policies."""

import pytest
from pika.exceptions import ProbableAccessDeniedError, ProbableAuthenticationError
from support.definitions import HASHES
from support.pika_helpers import Consumer, channel_error, declare, drain, get, publish, sync


@pytest.mark.parametrize("algorithm", HASHES)
def test_rabbitmqs_password_hashes(connect, algorithm):
    assert connect(user=algorithm).is_open
    with pytest.raises(ProbableAuthenticationError, match="403"):
        connect(user=algorithm, password="wrong")


@pytest.mark.parametrize(("user", "vhost"), [("app", "missing"), ("limited", "other")])
def test_a_vhost_that_is_missing_or_not_permitted(connect, user, vhost):
    with pytest.raises(ProbableAccessDeniedError, match="530"):
        connect(user=user, vhost=vhost)


# Each takes the name of a queue and of an exchange. It needs one right on them.
NEEDS = {
    "declare queue": ("own", lambda channel, name: channel.queue_declare(name + "-new")),
    "declare exchange": ("own", lambda channel, name: channel.exchange_declare(name + "-new")),
    "delete queue": ("own", lambda channel, name: channel.queue_delete(name)),
    "delete exchange": ("own", lambda channel, name: channel.exchange_delete(name)),
    "publish": ("write", lambda channel, name: publish(channel, "key", "m", exchange=name)),
    "bind queue": ("write", lambda channel, name: channel.queue_bind(name, "own-exchange")),
    "bind from exchange": ("read", lambda channel, name: channel.exchange_bind("own-exchange", name)),
    "dead-letter to": ("write", lambda channel, name: declare(channel, "own-" + name, dead_letter_exchange=name)),
    "consume": ("read", Consumer),
    "get": ("read", lambda channel, name: channel.basic_get(name)),
    "purge": ("read", lambda channel, name: channel.queue_purge(name)),
}


@pytest.mark.parametrize("action", NEEDS)
def test_permissions(connect, channel, name, action):
    right, act = NEEDS[action]
    limited = connect(user="limited")
    channel.exchange_declare("own-exchange")
    for prefix in ("own", "write", "read", "none"):
        channel.queue_declare(prefix + name)
        channel.exchange_declare(prefix + name)
        attempt = limited.channel()
        if prefix in ("own", right):
            act(attempt, prefix + name)
            sync(attempt)
        else:
            with channel_error(403, prefix + name, "limited"):
                act(attempt, prefix + name)
                sync(attempt)


def test_topic_permissions(connect, channel, queue, name):
    limited = connect(user="limited")
    channel.queue_bind(queue, "amq.topic", f"*.{name}")
    allowed = limited.channel()
    publish(allowed, f"limited.{name}", "allowed", exchange="amq.topic")
    allowed.queue_bind(declare(allowed, "own" + name), "amq.topic", "news.#")
    with channel_error(403):
        publish(allowed, f"other.{name}", "refused", exchange="amq.topic")
        sync(allowed)
    with channel_error(403):
        limited.channel().queue_bind("own" + name, "amq.topic", "#")
    assert drain(channel, queue) == ["allowed"]


@pytest.mark.parametrize(
    ("prefix", "arguments", "kept"),
    [
        ("capped", {}, "bc"),
        ("capped-more", {}, "c"),
        ("capped", {"max_length": 1}, "c"),
        ("capped", {"max_length": 9}, "bc"),
    ],
)
def test_the_best_policy_and_the_lower_limit_apply(channel, name, prefix, arguments, kept):
    queue = declare(channel, prefix + name, **arguments)
    publish(channel, queue, *"abc")
    assert drain(channel, queue) == list(kept)


def test_a_policy_for_exchanges(channel, queue, name):
    channel.exchange_declare("caught" + name)
    channel.queue_bind(queue, "amq.fanout")
    publish(channel, "unbound", "m", exchange="caught" + name)
    assert get(channel, queue).body == b"m"
    channel.queue_delete(queue)


def test_update_secret_is_accepted_and_changes_no_password(connect, connection):
    connection.update_secret("a token", "renewal")
    assert declare(connection.channel()).startswith("amq.gen-")
    with pytest.raises(ProbableAuthenticationError):
        connect(password="a token")
