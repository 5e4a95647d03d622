"""Short ways to declare the durable exchange `x` and its queues."""

from support.pika_helpers import publish


def exchange(channel, kind, arguments=None, name="x"):
    channel.exchange_declare(name, kind, durable=True, arguments=arguments)


def bound(channel, queue, key="", arguments=None, source="x"):
    channel.queue_declare(queue, durable=True)
    channel.queue_bind(queue, source, key, arguments)
    return queue


def send(channel, key, body, **properties):
    publish(channel, key, body, exchange="x", **{"delivery_mode": 2, **properties})


def remembered(broker, noun="exchange", name="x"):
    return broker.ctl_json(noun, "show", name)["remembered"]
