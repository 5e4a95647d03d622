"""Puts numbered messages in the queue `orders`, and sees which are there."""

import pika
from support.pika_helpers import connect

PERSISTENT = pika.BasicProperties(delivery_mode=2)


def send(member, numbers, size=0):
    """Returns once each is confirmed."""
    with connect(member) as connection:
        channel = connection.channel()
        channel.queue_declare("orders", durable=True)
        channel.confirm_delivery()
        for number in numbers:
            channel.basic_publish("", "orders", (b"%d " % number).ljust(size), PERSISTENT)


def take(member, count=None, certificate=None):
    """Acknowledges that many, or all. Gives each one's number, and whether it was marked as redelivered."""
    taken = []
    with connect(member, certificate=certificate) as connection:
        channel = connection.channel()
        waiting = channel.queue_declare("orders", passive=True).method.message_count
        while len(taken) < (waiting if count is None else count):
            method, _, body = channel.basic_get("orders")
            if method:
                taken.append((int(body), method.redelivered))
                channel.basic_ack(method.delivery_tag)
    return taken


def numbers(member, **options):
    return [number for number, _ in take(member, **options)]
